package tmuxd

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pty-mcp/internal/sys/dirs"
)

// listPatience keeps one stopped process from holding up the list of all the others.
const listPatience = 2 * time.Second

// Found is a session and the way to it.
type Found struct {
	Row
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
	dir, err := dirs.Runtime()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var clients []*Client
	present := map[string]*Client{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		client := d.near[path]
		if entry.Type()&os.ModeSocket == 0 {
			continue
		}
		if (client == nil || !client.Connected()) && isStale(path) {
			if strings.HasPrefix(entry.Name(), "mcp-") { // a daemon's may be replaced at any moment, under its lock
				_ = os.Remove(path)
			}
			continue
		}
		if client == nil {
			client = NewClient(DialSocket(path), false)
		}
		present[path], clients = client, append(clients, client)
	}
	for path, client := range d.near {
		if present[path] == nil && client.Connected() { // a cleaner took the socket, and it will be back
			present[path], clients = client, append(clients, client)
		} else if present[path] == nil {
			client.Close()
		}
	}
	d.near = present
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
