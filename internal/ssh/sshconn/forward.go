package sshconn

import (
	"context"
	"io"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"
)

const maxAgentChannels = 32

// forwardAgent relays the host's agent channels to socket. The library's relay has no bound, and can outlive the link.
func (c *Conn) forwardAgent(socket string) {
	c.forwardsAgent = true
	offers := c.client.HandleChannelOpen("auth-agent@openssh.com")
	slots := make(chan struct{}, maxAgentChannels)
	c.tasks.Go(func() {
		for offer := range offers {
			select {
			case slots <- struct{}{}:
				c.tasks.Go(func() {
					c.relayAgent(offer, socket)
					<-slots
				})
			default:
				_ = offer.Reject(ssh.ResourceShortage, "too many agent channels")
			}
		}
	})
}

func (c *Conn) relayAgent(offer ssh.NewChannel, socket string) {
	local, hangUp, err := dialAgent(c.life, socket)
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, "the agent is not running")
		return
	}
	defer hangUp()
	remote, requests, err := offer.Accept()
	if err != nil {
		return
	}
	var relays sync.WaitGroup
	relays.Go(func() {
		ssh.DiscardRequests(requests)
		hangUp()
	})
	relays.Go(func() {
		_, _ = io.Copy(local, remote)
		_ = local.CloseWrite()
	})
	_, _ = io.Copy(remote, local)
	_ = remote.Close()
	relays.Wait()
}

// dialAgent connects to an agent until hangUp is called or ctx ends.
func dialAgent(ctx context.Context, socket string) (conn *net.UnixConn, hangUp func(), err error) {
	conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: socket})
	if err != nil {
		return nil, nil, err
	}
	detach := context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, func() {
		detach()
		_ = conn.Close()
	}, nil
}
