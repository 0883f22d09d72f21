package sshconfig

import (
	"encoding/base64"
	"maps"

	"golang.org/x/crypto/ssh"
)

// KeyCommand is a KnownHostsCommand. Some of its tokens have a value only once the host has shown its key.
type KeyCommand struct {
	words  []string
	values tokens
}

func (s *settings) keyCommand() *KeyCommand {
	words := s.list("knownhostscommand")
	if words == nil {
		return nil
	}
	c := &KeyCommand{words: words, values: s.expand}
	_, err := c.expand("", nil)
	s.fail(s.first("knownhostscommand"), err)
	return c
}

// Args returns the program and its arguments, to be run with no shell. name is the host as known_hosts spells it.
// key is nil when the question is which kinds of key to ask the host for.
func (c *KeyCommand) Args(name string, key ssh.PublicKey) []string {
	args, _ := c.expand(name, key) // Checked when it was read.
	return args
}

func (c *KeyCommand) expand(name string, key ssh.PublicKey) ([]string, error) {
	values := maps.Clone(c.values)
	maps.Copy(values, tokens{'H': name, 'I': "ORDER", 'f': "NONE", 't': "NONE", 'K': "NONE"})
	if key != nil {
		plain := key
		if cert, ok := key.(*ssh.Certificate); ok {
			plain = cert.Key
		}
		maps.Copy(values, tokens{'I': "HOSTNAME", 'f': ssh.FingerprintSHA256(plain), 't': key.Type(), 'K': base64.StdEncoding.EncodeToString(key.Marshal())})
	}
	args := []string{c.words[0]} // As in OpenSSH, a host's name never chooses the program.
	for _, word := range c.words[1:] {
		arg, err := values.replace(percentOrVariable, word)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}
