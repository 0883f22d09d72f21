package reader

import "slices"

// maxMatches bounds the matched lines that are remembered.
const maxMatches = 64

// Rest tells one occasion on which a terminal has come to rest from the next: at a prompt, at a question, or for good.
type Rest struct {
	State, Prompt    string
	Inputs, Commands int64
}

// toldRest is the latest Rest that an answer has told.
type toldRest struct {
	Rest
	// doubtful is set if the answer only guessed. It then holds no longer than the output ends at end.
	doubtful bool
	end      int64
}

// RestTold reports whether an answer has told of a rest. end is where the output ends now.
func (r *Reader) RestTold(rest Rest, end int64) bool {
	return r.rest != nil && r.rest.Rest == rest && (!r.rest.doubtful || r.rest.end == end)
}

// TellRest notes that the answer tells of a rest.
func (c *Receipt) TellRest(rest Rest, end int64, doubtful bool) {
	r := c.reader
	if r.RestTold(rest, end) && (doubtful || !r.rest.doubtful) {
		return
	}
	c.restBefore, c.rest = r.rest, &toldRest{rest, doubtful, end}
	r.rest = c.rest
}

// Match is a line that an answer has told of and left unread.
type Match struct {
	Pattern string
	// End is the offset after the line, or after as much as there was of an Unfinished one.
	End        int64
	Unfinished bool
	// Inputs counts those before it was told.
	Inputs int64
}

// LastMatch returns the latest line that was told for a pattern.
func (r *Reader) LastMatch(pattern string) (m Match, found bool) {
	for _, m := range slices.Backward(r.matches) {
		if m.Pattern == pattern {
			return *m, true
		}
	}
	return m, false
}

// LineTold reports whether the line that ends at an offset has been read, or told as a match of any pattern.
func (r *Reader) LineTold(end int64) bool {
	return end <= r.unread || slices.ContainsFunc(r.matches, func(m *Match) bool { return m.End == end })
}

// TellMatch notes that the answer tells of a line.
func (c *Receipt) TellMatch(m Match) {
	r := c.reader
	c.match = &m
	r.matches = append(slices.Delete(r.matches, 0, max(0, len(r.matches)+1-maxMatches)), c.match)
}

func (c *Receipt) undoNews() {
	r := c.reader
	if c.rest != nil && r.rest == c.rest {
		r.rest = c.restBefore
	}
	r.matches = slices.DeleteFunc(r.matches, func(m *Match) bool { return m == c.match })
}
