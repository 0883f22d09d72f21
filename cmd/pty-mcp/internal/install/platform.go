package install

import "strings"

// platformOf turns what `uname -sm` prints into OS_ARCH, as archives are named. It is empty if there is no such release.
func platformOf(uname string) string {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	if system != "linux" && system != "darwin" && system != "freebsd" {
		return ""
	}
	switch machine {
	case "x86_64", "amd64":
		return system + "_amd64"
	case "aarch64", "arm64":
		return system + "_arm64"
	case "armv6l", "armv7l", "armv8l":
		if system == "linux" {
			return "linux_arm"
		}
	}
	return ""
}
