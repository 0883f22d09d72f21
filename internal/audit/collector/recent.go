package collector

import "crypto/sha256"

// recent remembers a value for each of the latest ids. It keeps their hashes, as an id may be of any length.
type recent[V any] struct {
	values map[[sha256.Size]byte]V
	ring   [][sha256.Size]byte
	next   int
}

func newRecent[V any](limit int) *recent[V] {
	return &recent[V]{values: map[[sha256.Size]byte]V{}, ring: make([][sha256.Size]byte, limit)}
}

func (r *recent[V]) get(id string) (V, bool) {
	value, ok := r.values[sha256.Sum256([]byte(id))]
	return value, ok
}

// put ignores the empty id, which identifies nothing.
func (r *recent[V]) put(id string, value V) {
	if id == "" {
		return
	}
	key := sha256.Sum256([]byte(id))
	if _, ok := r.values[key]; !ok {
		delete(r.values, r.ring[r.next])
		r.ring[r.next] = key
		r.next = (r.next + 1) % len(r.ring)
	}
	r.values[key] = value
}
