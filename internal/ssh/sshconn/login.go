package sshconn

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/text/lazyre"
)

const (
	byKey         = "publickey"
	byPassword    = "password"
	byInteraction = "keyboard-interactive"

	// maxTries is how often a person may mistype one secret.
	maxTries = 3
	// maxQuestions bounds how many questions one host may ask, since the connect timer is paused for each.
	maxQuestions = 20
	maxNotes     = 8
)

var (
	passwordPrompt = lazyre.New(`(?i)pass ?word|passwort|mot de passe|contraseña|密碼|密码|パスワード`)
	// otherPrompt marks a prompt for a one-time code or a new password. Account names, which may hold any word,
	// are removed before matching.
	otherPrompt = lazyre.New(`(?i)one.?time|\b([th]?otp|oath|code|passcode|token|verification|2fa|mfa|factor|new|retype)\b`)
	accountName = lazyre.New(`\S+@\S+`)
)

func asksForPassword(prompt string) bool {
	prompt = accountName().ReplaceAllString(prompt, "")
	return passwordPrompt.MatchString(prompt) && !otherPrompt.MatchString(prompt)
}

// login chooses each attempt to authenticate. Each key gets an attempt of its own, because the library gives
// up on a list of keys when one of them fails to sign.
type login struct {
	hop     *hop
	keyring *keyring
	// tries counts down the attempts left to each method other than keys.
	tries      map[string]int
	questions  int
	offered    []string
	notes      []string
	unanswered bool
	// asked is the latest prompt that was put to the Asker.
	asked string
	// ended is Question.Ended.
	ended func(accepted bool)
}

func newLogin(h *hop) (*login, error) {
	l := &login{hop: h, tries: map[string]int{byPassword: maxTries, byInteraction: maxTries}, ended: func(bool) {}}
	var err error
	l.keyring, err = newKeyring(l)
	return l, err
}

func (l *login) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	if l.hop.watchedConn.broken.Load() || l.hop.conn.Err() != nil {
		// Returning no method makes the library report why the connection failed.
		return nil, nil
	}
	l.offered = state.AllowedMethods
	methods := slices.DeleteFunc(slices.Clone(l.hop.host.AuthMethods), func(m string) bool { return !slices.Contains(l.offered, m) })
	if l.hop.options.Password != "" && !l.keyring.hasNamed() && slices.Contains(methods, byKey) {
		// The agent's other keys could use up the host's attempts before the password had its turn.
		methods = append(slices.DeleteFunc(methods, func(m string) bool { return m == byKey }), byKey)
	}
	for _, method := range methods {
		if method == byKey {
			if signer := l.keyring.next(); signer != nil {
				return ssh.PublicKeys(signer), nil
			}
			continue
		}
		// A method is retried only if a person answered, and so may have mistyped: it then restores its count.
		left := l.tries[method] - 1
		l.tries[method] = 0
		switch {
		case left < 0:
		case method == byPassword:
			return ssh.PasswordCallback(func() (string, error) { return l.password(left) }), nil
		case method == byInteraction:
			return l.interaction(left), nil
		}
	}
	return nil, l.refusal()
}

func (l *login) password(left int) (string, error) {
	if l.hop.options.Password != "" {
		return l.givenPassword(), nil
	}
	answer, err := l.askText(Password, "Password:", false)
	if err == nil {
		l.tries[byPassword] = left
	}
	return answer, err
}

func (l *login) givenPassword() string {
	l.note("the password was tried")
	return l.hop.options.Password
}

func (l *login) interaction(left int) ssh.KeyboardInteractiveChallenge {
	given := false
	return func(name, instruction string, prompts []string, echoes []bool) ([]string, error) {
		l.tries[byInteraction] = 0
		if l.questions += len(prompts); l.questions > maxQuestions {
			l.note("it asked too many questions")
			return nil, l.refusal()
		}
		answers := make([]string, len(prompts))
		for i, prompt := range prompts {
			if l.hop.options.Password != "" && !given && asksForPassword(prompt) {
				answers[i], given = l.givenPassword(), true
				continue
			}
			purpose := Other
			if asksForPassword(prompt) && !echoes[i] {
				purpose = Password
			}
			var err error
			if answers[i], err = l.askText(purpose, name+" "+instruction+" "+prompt, echoes[i]); err != nil {
				return nil, err
			}
		}
		if !given && l.questions > 0 {
			l.tries[byInteraction] = left
		}
		return answers, nil
	}
}

// note keeps a fact that would help to explain a refusal.
func (l *login) note(fact string) {
	if len(l.notes) < maxNotes && !slices.Contains(l.notes, fact) {
		l.notes = append(l.notes, fact)
	}
}

// endedBy reports whether err is the host giving up on the login. The library's type for a disconnect is private.
func (l *login) endedBy(err error) bool {
	text := err.Error()
	return l.unanswered || l.offered != nil && (strings.Contains(text, "ssh: disconnect") || strings.Contains(text, "authenticat"))
}

func (l *login) refusal() error {
	facts := append([]string{"it takes " + plain(strings.Join(l.offered, ", "))}, l.notes...)
	if len(l.keyring.offered) > 0 {
		facts = append(facts, "keys offered: "+plain(strings.Join(l.keyring.offered, ", ")))
	}
	return fault.New(fault.SSHAuthFailed, "cannot log in to %s: %s. Check the user, and give key_path or password, or add the key to the agent", l.hop.name, strings.Join(facts, "; "))
}
