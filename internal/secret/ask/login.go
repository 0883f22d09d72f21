package ask

import (
	"bytes"
	"context"

	"pty-mcp/internal/secret"
	"pty-mcp/internal/ssh/sshconn"
)

// ForLogin asks the person for the passphrases, passwords and codes of an SSH login.
func (p *Person) ForLogin() sshconn.Asker { return login{p} }

type login struct{ person *Person }

func (l login) Ask(ctx context.Context, q sshconn.Question) ([]byte, error) {
	value, err := l.person.Ask(ctx, secret.Question{Target: q.Target, Prompt: q.Prompt})
	defer value.Zero()
	return bytes.Clone(value.Reveal()), err
}
