package reach

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"pty-mcp/sessions"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

// listPatience keeps one stopped process from holding up the list of all the others.
const listPatience = 2 * time.Second

// Found is a session and the way to it.
type Found struct {
	wire.Row
	Remote Remote
}

// Directory finds the sessions of every pty-mcp process and daemon of this user, or those of one remote daemon.
// It starts no daemon on this machine. It is safe for concurrent use, and the caller must Close it.
type Directory struct {
	far *Client

	mu   sync.Mutex
	near map[string]*Client // by socket
}

// NewDirectory looks at this machine, or at the place if it names a host.
func NewDirectory(place Place) *Directory {
	d := &Directory{near: map[string]*Client{}}
	if place.SSH.Host != "" {
		d.far = place.Client()
	}
	return d
}

// scan returns a client for each server on this machine, and removes the sockets of dead processes.
func (d *Directory) scan() ([]*Client, error) {
	sockets, err := rpc.Sockets()
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	listening := map[string]bool{}
	for _, path := range sockets {
		known := d.near[path]
		listening[path] = known != nil && known.Connected() || !rpc.IsStale(path)
		switch {
		case listening[path] && known == nil:
			d.near[path] = NewClient(rpc.DialSocket(path), false)
		case !listening[path] && rpc.IsProcessSocket(path): // a daemon's may be replaced at any moment, under its lock
			_ = os.Remove(path)
		}
	}
	var clients []*Client
	for _, path := range slices.Sorted(maps.Keys(d.near)) {
		client := d.near[path]
		if listening[path] || client.Connected() { // if a cleaner took the socket, it will be back
			clients = append(clients, client)
		} else {
			client.Close()
			delete(d.near, path)
		}
	}
	return clients, nil
}

// List returns the sessions, oldest first. A process on this machine that doesn't answer is left out.
func (d *Directory) List(ctx context.Context) ([]Found, error) {
	if d.far != nil {
		return foundIn(ctx, d.far)
	}
	clients, err := d.scan()
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	lists := make([][]Found, len(clients))
	var asking sync.WaitGroup
	for i, client := range clients {
		asking.Go(func() { lists[i], _ = foundIn(ctx, client) })
	}
	asking.Wait()
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b Found) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all, err
}

func foundIn(ctx context.Context, client *Client) ([]Found, error) {
	rows, err := client.List(ctx)
	var found []Found
	for _, row := range rows {
		found = append(found, Found{row, client.Session(row.ID)})
	}
	return found, err
}

// Close hangs up on every server.
func (d *Directory) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, client := range d.near {
		client.Close()
	}
	if d.far != nil {
		d.far.Close()
	}
}

// Holder says which session has a port, besides the one with an id, or "" if none is found.
func (d *Directory) Holder(ctx context.Context, line sessions.SerialOptions, besides string) string {
	all, _ := d.List(ctx) // it is only a hint
	for _, found := range all {
		if found.ID != besides && found.IsOn(line) {
			return found.AsHolder(found.Type == "remote")
		}
	}
	return ""
}
