// Package locale names a locale for programs that we start.
package locale

import "runtime"

// UTF8 returns a UTF-8 locale that the system has without anybody installing it.
func UTF8() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
