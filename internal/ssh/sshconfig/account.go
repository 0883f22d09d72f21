package sshconfig

import (
	"cmp"
	"os"
	"os/user"
	"strconv"
)

func account() *user.User {
	if u, err := user.Current(); err == nil {
		return u
	}
	return &user.User{Username: os.Getenv("USER"), Uid: strconv.Itoa(os.Getuid())}
}

// home prefers $HOME, where OpenSSH asks the password database.
func home() string { return cmp.Or(os.Getenv("HOME"), account().HomeDir) }

func isOwnGroup(gid uint32) bool {
	g, err := user.LookupGroupId(strconv.FormatUint(uint64(gid), 10))
	return err == nil && g.Name == account().Username
}
