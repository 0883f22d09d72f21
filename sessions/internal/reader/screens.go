package reader

import (
	"slices"

	"pty-mcp/vt"
)

// keptScreens bounds the screens that changes can be given against.
const keptScreens = 16

// screens holds the latest few that callers have been shown, oldest first.
type screens []shownScreen

type shownScreen struct {
	version int64
	screen  *vt.Screen
	client  string
}

// add returns the screen's version, which rises when it differs from the one before.
func (s *screens) add(screen *vt.Screen, client string) int64 {
	shown := shownScreen{1, screen, client}
	if n := len(*s); n > 0 {
		last := (*s)[n-1]
		shown.version = last.version
		if !last.screen.Equal(screen) {
			shown.version++
		} else if last.client == client {
			return shown.version
		}
	}
	*s = append(slices.Delete(*s, 0, max(0, len(*s)+1-keptScreens)), shown)
	return shown.version
}

// find returns the latest screen that is wanted, or nil.
func (s screens) find(wanted func(shownScreen) bool) *vt.Screen {
	for _, shown := range slices.Backward(s) {
		if wanted(shown) {
			return shown.screen
		}
	}
	return nil
}

// forget takes some clients to have seen no screen.
func (s screens) forget(matches func(client string) bool) {
	for i := range s {
		if matches(s[i].client) {
			s[i].client = ""
		}
	}
}
