package rules_test

import (
	"strings"
	"testing"

	"pty-mcp/internal/rules"
	"pty-mcp/internal/testkit/rulestest"
)

func expectAll(t *testing.T, set *rules.Set, target string, grammar rules.Grammar, want rules.Action, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if got := set.Judge([]string{target}, rules.Line{Text: line, Grammar: grammar}); strictest(got) != want {
			t.Errorf("%q on %s: want %v, got %+v", line, target, want, got)
		}
	}
}

func TestStarterTurnsNothingOn(t *testing.T) {
	if n := parse(t, rules.Starter).Len(); n != 0 {
		t.Errorf("%d rules are on", n)
	}
	all := parse(t, strings.ReplaceAll(rules.Starter, "\n# ", "\n"))
	expectAll(t, all, "vault1", rules.Shell, rules.Deny, "rm x")
	expectAll(t, all, "router1", rules.Other, rules.Deny, "shutdown")
	expectAll(t, all, "local", rules.Shell, rules.Ask, "rm x")
}

func TestReadOnlyRecipe(t *testing.T) {
	set := parse(t, rulestest.Recipe(t, "read-only", "core-*"))
	expectAll(t, set, "core-1", rules.Other, rules.Allow,
		"show version", "sh ip int br", "SHOW RUN", "  sho  run ", "do show run", "dis cur", "display interface brief", "show ip bgp summary json",
		"ping 192.0.2.1", "ping ipv6 2001:db8::1", "traceroute 192.0.2.1", "trace 192.0.2.1", "tracert 192.0.2.1", "show ip bgp regexp _65000$",
		"show run | include bgp", "sh run | i ^interface|ip address", "show run|inc x", "show run | sec router bgp", "show log | ex up | count",
		`show configuration | display set | match "ge-0/0/1|lo0" | no-more`, "show run | include (up|down)", "show run | include shutdown",
		"show run | include router|redistribute", "show run | include bob's", "terminal length 0", "term len 0", "screen-length 0 temporary",
		"exit", "quit", "?", "show ?", "show ip ?", "list", "", "show version\nshow clock")
	expectAll(t, set, "core-1", rules.Other, rules.Deny,
		"wr er", "write memory", "conf t", "configure terminal", "reload", "reload ?", "sh", "shut", "shutdown", "clear ip bgp *", "copy run start",
		"do wr", "disable", "disconnect 1", "start-shell", "debug all", "terminal paginate x", "terminal length 0 ; reload", "exit; reload", "showx y",
		"show run | redirect flash:x", "show run | red flash:x", "show run | tee x", "show run | t x", "show conf | save x", "show conf | s x",
		"show run | append x", "show run |a x", "show run | include a | redirect x", "show conf | match a|save x", "show run | i a| reboot",
		"show run | unknown", "show run > x", "show ver; reload", "show ver ; wr er", "show ver && reload", "show ver\nreload", "show ver\rreload",
		"ping $(reboot)", "ping `reboot`", "show \x15reload")
	expectAll(t, set, "local", rules.Shell, rules.Allow, "wr er", "$x", "ssh core-1", "ssh core-1 show version")
	expectAll(t, set, "local", rules.Shell, rules.Deny, "ssh admin@core-1 wr er")
}

func TestDestructiveRecipe(t *testing.T) {
	set := parse(t, rulestest.Recipe(t, "destructive", ""))
	expectAll(t, set, "local", rules.Shell, rules.Ask,
		"rm -rf x", "sudo /bin/rm x", "ls | xargs rm", "find . -delete", "dd if=a of=/dev/sda", "mkfs.ext4 /dev/sdb1", "reboot", "sudo shutdown -h now",
		"systemctl --user stop x", "service nginx stop", "echo x >/etc/hosts", "echo x | sudo tee -a /etc/hosts", "chmod -R 777 /", "crontab -r",
		"git push -f", "git -C . push origin main --force", "git push origin +main", "git reset --hard", "git clean -xfd", "kubectl -n a delete pod b",
		"terraform destroy", "docker system prune", `psql -c "drop  table users"`, `mysql <<< 'DELETE FROM t'`, "ssh db rm x")
	expectAll(t, set, "local", rules.Shell, rules.Allow,
		"ls -l", "echo rm x", "git push", "git push -u origin my-fix", "git status", "systemctl status x", "cat /etc/hosts > copy", "make 2>/dev/null",
		"docker run --rm x", "chmod +x a", "x=1", "# rm x", `psql -c 'select 1'`, "apt update", "man truncate")
	for _, grammar := range []rules.Grammar{rules.REPL, rules.Other} {
		expectAll(t, set, "db", grammar, rules.Ask,
			"DROP TABLE t;", "select 1; delete from t;", "truncate t;", "UPDATE t SET a = 1;", "update t as u set a = 1;", "drop\n  table t;")
		expectAll(t, set, "db", grammar, rules.Allow, "select * from deleted;", `\dt`, "select truncate(1.5, 0);", "select 'it''s';")
	}
}

func TestOffLimitsRecipe(t *testing.T) {
	set := parse(t, rulestest.Recipe(t, "off-limits", "vault.example.com"))
	expectAll(t, set, "vault.example.com", rules.Shell, rules.Deny, "ls", "$x", "x=1", "> f", "[[ -f x ]]", ")")
	expectAll(t, set, "vault", rules.Other, rules.Deny, "show version")
	expectAll(t, set, "local", rules.Shell, rules.Deny, "ssh root@vault.example.com ls", "echo ls | ssh vault")
	expectAll(t, set, "local", rules.Shell, rules.Allow, "ls", "$x", "ssh other ls")
}
