package cli

import "testing"

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2J\r\x7f\u009b\u202e":   "a^[[2J^M^?<U+009B><U+202E>",
		"true \u200b#; reboot":         "true <U+200B>#; reboot",
		"\ufeffre\u00adload\U000e0041": "<U+FEFF>re<U+00AD>load<U+E0041>",
		"é 密码 👩\u200d💻":                "é 密码 👩\u200d💻",
		"true \u200d#; reboot":         "true <U+200D>#; reboot",
	} {
		if got := Visible(text); got != want {
			t.Errorf("%+q gave %+q", text, got)
		}
	}
}
