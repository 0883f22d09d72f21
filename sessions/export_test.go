package sessions

import (
	"time"

	"pty-mcp/internal/secret"
)

// ExpireSecret acts as if a secret had been sent so long ago that its masking runs out now.
func (s *Session) ExpireSecret(value string) {
	s.pump.masker.Add([]byte(value), time.Now().Add(-secret.MaskFor))
	_ = s.pump.release(time.Now(), true)
}
