package config

import (
	"maps"
	"strings"
	"testing"
)

func TestFilesAsPeopleWriteThem(t *testing.T) {
	want := map[string]string{AuditURL: "https://log.example:9/a#b", AuditUser: "ops team", AuditMode: "strict", AuditToken: "a=b#c"}
	for _, text := range []string{
		"audit-url=https://log.example:9/a#b\naudit-user=ops team\naudit-mode=strict\naudit-token=a=b#c",
		"\ufeff# note\r\n\r\n  Audit_URL = 'https://log.example:9/a#b' # why\r\naudit-user=\"ops team\"\raudit-mode=\tStrict\t# why\r\naudit-token=a=b#c \r\n",
	} {
		if f, err := parse("config", text); err != nil || !maps.Equal(f.values, want) {
			t.Errorf("%q gives %+v, %v", text, f, err)
		}
	}
}

func TestUnreadableLineIsNamedButNotQuoted(t *testing.T) {
	for _, line := range []string{
		"S3CR3T", "audit-tokn=S3CR3T", "audit-mode=strikt", "audit-url=log.example", `audit-token="S3CR3T`, "audit-token=“S3CR3T”",
		"audit-user=other", "a\x00u\x00=", "config-version=2", "audit-enabled=maybe",
	} {
		if _, err := parse("config", "audit-user=ops\n"+line); err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "S3CR3T") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("# a\r\naudit-user = 'b' # c\naudit-mode=STRICT", " it's #1 ")
	f.Fuzz(func(t *testing.T, text, user string) {
		file, err := parse("config", text)
		if err != nil || file.Set(AuditUser, user) != nil || user != strings.TrimSpace(user) {
			return
		}
		if again, err := parse("config", strings.Join(file.lines, "\n")); err != nil || !maps.Equal(again.values, file.values) {
			t.Fatalf("after an edit, %q reads as %+v (%v)", file.lines, again, err)
		}
	})
}
