package classify

import (
	"strings"
	"testing"

	"pty-mcp/sessions/internal/link"
)

func TestPromptsByForm(t *testing.T) {
	for _, text := range []string{
		"(core_1)#", "sw1 [standalone: master] # ", " [standalone: master] > ", "sw1 [lab: standby] (config) # ", "A|b-1> ", "A|b-1(config)# ",
		"RBM_S<Edge2>", "HRP_M[fw]", "{master}ada@mx1> ", "[active] sw1#", "fw(active)#", "fw(active)(config)#", "\x00\x00sw1#", "<core>",
	} {
		if got := Classify(screen(text)); got.State != AtPrompt || got.Prompt != strings.Trim(text, " \x00") {
			t.Errorf("%q is %+v", text, got)
		}
	}
}

func TestChangedModesAreKnown(t *testing.T) {
	for _, c := range [][2]string{
		{"READY ", "READY "}, {"READY ", "READY (disk) "}, {"lab rack 7 ~~", "lab rack 7(vlan)~~"}, {"[fw]", "<fw>"}, {"(core_1)>", "(core_1) (Config)#"},
		{"RBM_P<Edge2>", "RBM_S[Edge2-vlan3]"}, {"<fw1>", "HRP_M<fw1>"}, {"fw(active)#", "fw(standby)#"}, {"A:PE1#", "*A:PE1>config>router#"},
		{"sw1 [a: master] > ", "sw1 [a: master] (config) # "}, {"FW-1 # ", "FW-1 (global) # "}, {"sw1.1 # ", "* sw1.2 # "}, {"1> ", "2> "},
		{"[ada@box ~]$ ", "[ada@box etc]$ "}, {"/ # ", "/etc # "}, {"[admin@gw] > ", "[admin@gw] /ip address> "}, {"shop=> ", "shop=*> "},
		{"(ap) [mynode] #", "(ap) ^[md] (config) #"}, {"sw1#show ver\nsw1(config)#int", "sw1(config)#"}, {"sw1# \n[INFO] up\n", "sw1# "},
		{"[1] pry(main)> ", "[2] pry(main)> "}, {"irb(main):001:0> ", "irb(main):002:0> "}, {"  DB<1> ", "  DB<2> "}, {"➜  ~ ", "➜  src git:(main) "},
	} {
		var seen Prompts
		settle(&seen, c[0])
		if got := settle(&seen, c[1]); got.State != AtPrompt || got.Confidence != Known {
			t.Errorf("%q after %q is %+v", c[1], c[0], got)
		}
	}
}

func TestPausedOutputIsNeverKnown(t *testing.T) {
	for prompt, texts := range map[string][]string{
		"sw1#":        {"description to sw1#", "coresw1#", "  sw1#", "sw1 port #", "sw1 uplink>", "sw1-old#", "sw1 ->", "<sw1>", "[sw1]", "sw1%", "-> ", "... ", "sw1 "},
		"<R1>":        {"peer <R1>", "R1>", "R1#", "<R1-old>"},
		"ada@box:~$ ": {`echo "ada@box:~$ `, "it shows ada@box:~$ ", "text\n... "},
		"# ":          {"    # ", "port # "},
		"Name: ":      {"Name: "},
		"Copying":     {"Copying"},
	} {
		for _, text := range texts {
			var seen Prompts
			settle(&seen, prompt)
			if got := settle(&seen, text); got.Confidence == Known {
				t.Errorf("%q after %q is %+v", text, prompt, got)
			}
		}
	}
}

func TestOpenSignsAreWeak(t *testing.T) {
	for text, want := range map[string]State{"Choice -> ": InputPrompt, "name = ": InputPrompt, "Value [5] ": InputPrompt, "lab rack 7 top # ": AtPrompt, "Lab Rack 7#": AtPrompt} {
		if got := Classify(screen(text)); got.State != want || got.Confidence != Weak {
			t.Errorf("%q is %+v", text, got)
		}
	}
}

func TestAToolIsKnownByItsOwnName(t *testing.T) {
	for _, c := range []struct {
		program, text string
		want          Kind
	}{
		{"julia", "julia> ", REPL}, {"ssh", "ada@box:~$ sudo virsh\nWelcome\nvirsh # ", REPL}, {"", "(parted) ", REPL},
		{"ssh", "ada@box:~$ ssh edge\nedge> ", Generic}, {"", "Edge>", Device},
	} {
		in := screen(c.text)
		in.Facts = link.Facts{Foreground: c.program}
		if got := Classify(in); got.State != AtPrompt || got.Kind != c.want {
			t.Errorf("%q is %+v", c.text, got)
		}
	}
}
