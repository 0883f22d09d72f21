package classify

const (
	// environment is what virtualenv, conda and chroots put before a prompt.
	environment = `(?:\([^()]+\) ?)*`
	// promptGlyphs end the prompts of themes. The last three are Powerline's separators.
	promptGlyphs = "❯➜➤➔→λ»›▶▸►⟩〉❱⮞∙§±✗✘⚡\ue0b0\ue0b1\ue0b4"
	// ends closes a form whose prompt is set off by a space from what is typed.
	ends = `)(?: |$)`
	// hostName is what a device may be called, which is more than DNS allows.
	hostName = `[\pL\d][\pL\w./:@|+-]*`
	// tag is a mode or a role in brackets of any sort.
	tag = `(?:\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\})`
	// role is what one of a redundant pair puts before its wrapped name.
	role = `(?:[A-Z]{2,5}_[A-Z]{1,2})`
)

// strongForms are hardly ever anything but a command prompt, whatever follows them.
var strongForms = forms{
	{
		name: "user and host without a folder", kind: Device, example: "ada@mx1> ",
		reason: "A device has accounts but no working folder.",
		shape:  re(`^((?:\{[\w:-]+\} ?)?(?:[AB]:)?[\w.-]+@[\w.-]+(?:\([\w :-]+\))?[>#]` + ends),
	},
	{
		name: "bracketed user and host, then a menu path", kind: Device, example: "[admin@gw] /ip address> ",
		reason: "The path stands outside the brackets, where a shell has none.",
		shape:  re(`^(\[[\w.-]+@[^\]]+\] (?:/[\w /-]*)?(?:<[A-Z]+)?>` + ends),
	},
	{
		name: "user, host and folder", kind: Shell, example: "ada@box:~/src$ ",
		reason: "Most Unix systems ship it.",
		shape:  re(`^(` + environment + `(?:\[[\d: ]+\] ?|[\w.-]+:\S* )?\[?[\w.\\-]+@[\w.-]*(?:[: \]][^$#%>]*?)??(?:[$#❯»λ]|[^\s\d=-][%>]| [%>]|[/~]\S*\d[%>]|\b[%>])` + ends),
	},
	{
		name: "shell's own name", kind: Shell, example: "bash-5.2$ ",
		reason: "A shell shows it where no prompt was set.",
		shape:  re(`^(` + environment + `-?(?:ba|z|k|a|da|rba)?sh(?:-[\d.]+)?[$#%]` + ends),
	},
	{
		name: "folder and sign", kind: Shell, example: "box:/etc # ",
		reason: "Small systems leave out the user, and only shells have folders.",
		shape:  re(`^(` + environment + `(?:\d+\|)?\[?(?:[\w.-]+:)?[~/][^\s$#]*(?: \([^()]+\)| [a-z][\w.-]*)?\]? ?[$#]|[\w.-]+:\S+ [a-z][\w.-]*[$#]` + ends),
	},
	{
		name: "Windows folder", kind: Shell, example: "PS C:\\Users> ",
		reason: "A drive letter or PS before > is a Windows shell's.",
		shape:  re(`^` + environment + `(?:(?:\[[^\]]+\]: )*PS(?: [^>]*)?>+|(?:\S+@\S+ )?[A-Za-z]:\\[^<>|]*>)`),
	},
	{
		name: "leading arrow", kind: Shell, example: "➜  src git:(main) ",
		reason: "Some themes put the sign first, and then the folder and branch.",
		shape:  re(`^(` + environment + `➜ +\S+(?: \w+:\([^)]*\))?(?: ✗)?` + ends),
	},
	{
		name: "frame's lower corner", kind: Shell, example: "└─$ ",
		reason: "It is the second line of a framed prompt.",
		shape:  re(`^((?:╰─+|└─+|┗━+)(?:╼ ?)?[$#%>❯➤▶λ]|╰─` + ends),
	},
	{
		name: "segments", kind: Shell, example: "~/src  ",
		reason: "The separator is a private character that only themes print.",
		shape:  re(`^(.*[\x{e0b0}\x{e0b4}]` + ends),
	},
	{
		name: "interpreter sign", kind: REPL, example: ">>> ",
		reason: "No shell or device uses these signs.",
		shape:  re(`^(>>>>?|\?-` + ends),
	},
	{
		name: "bracketed counter", kind: REPL, example: "In [12]: ",
		reason: "Interpreters number their inputs.",
		shape:  re(`^(In \[\d+\]:|[A-Z]+<+\d+>+|\[\d+\] [a-z]+\([^()]*\)[>*]|(?:[a-z]+\(\d+\)|[a-z]*\(\w+@[\w.-]+\)\d+)>` + ends),
	},
	{
		name: "counter after a colon", kind: REPL, example: "irb(main):001:0> ",
		reason: "Interpreters number their inputs; a client shows its port the same way.",
		shape:  re(`^([a-z]+(?:\([^()]*\))+(?::\d+)+[>*"']|(?:[\w.-]+|\d\.\d+\.\d+ ):\d+(?:\[\d+\])? ?>` + ends),
	},
	{
		name: "name and equals sign", kind: REPL, example: "shop=# ",
		reason: "Clients put = between a database or namespace and the sign.",
		shape:  re(`^([A-Za-z_][\w.-]*=[*!?]?[#>]` + ends),
	},
	{
		name: "server, role and database", kind: REPL, example: "rs0 [direct: primary] test> ",
		reason: "A device would have nothing after its role.",
		shape:  re(`^([\w.-]+ \[[\w: ]+\] \w+>` + ends),
	},
	{
		name: "word and remote folder", kind: REPL, example: `smb: \docs\> `,
		reason: "A client for files shows the far folder after its own name.",
		shape:  re(`^([a-z]+: \\\S*>` + ends),
	},
	{
		name: "word for a client or debugger", kind: REPL, example: "sqlite> ",
		reason: "A last resort: only these syllables tell such a word from a host's name when the program is out of sight.",
		shape:  re(`^((?i:[a-z]*(?:sql|db|ftp)[a-z]*(?: \[[^\]]*\])?>|\(+[a-z-]*db[a-z+]*\)+)` + ends),
	},
	{
		name: "name and mode", kind: Device, example: "sw1(config-if)#",
		reason: "Devices add a mode or a role in brackets.",
		shape:  re(`^[A-Za-z\d][\w./:|+-]*(?: ?\([\w./: ,-]+\))+ ?#`),
	},
	{
		name: "bracketed name", kind: Device, example: "(core-1) (config) #",
		reason: "A shell would have a user or folder after its environment.",
		shape:  re(`^\([\w .|-]+\) ?(?:[*^]*\[[^\]]+\] ?)?(?:\([^()]+\) ?)?[#>]`),
	},
	{
		name: "cluster and role", kind: Device, example: "sw1 [standalone: master] # ",
		reason: "Members of a cluster say which they are. The name may be unset.",
		shape:  re(`^((?:` + hostName + ` )?\[[\w.-]+: [\w -]+\] (?:\([^()]+\) )?[#>]` + ends),
	},
	{
		name: "card and name", kind: Device, example: "RP/0/RSP0/CPU0:core2#",
		reason: "A chassis names the card that answers; a star means unsaved changes.",
		shape:  re(`^(?:[A-Z]+/\d[\w/]+:[\w.-]+(?:\([^()]*\))?#|\*?[AB]:[\w.>-]+[#$])`),
	},
	{
		name: "unsaved mark, name and counter", kind: Device, example: "* sw1.3 # ",
		reason: "The mark and the count of commands set it apart from a list.",
		shape:  re(`^[*!] (?:\w+-\d+ )?[\w-]+\.\d+ [#>]`),
	},
	{
		name: "user and bracketed states", kind: Device, example: "ada@(lb1)(Active)(/Common)(tmos)# ",
		reason: "The host is one of a row of states.",
		shape:  re(`^\S+@(?:\([^()]*\)){2,}#`),
	},
	{
		name: "word for a boot loader", kind: Device, example: "grub rescue> ",
		reason: "A last resort: a loader has no host name, and nothing else gives its kind.",
		shape:  re(`^(?i:(?:[a-z]*-?boot|loader|grub|rommon)(?:[ -]\w+)? ?=?>|fs\d+:\\\S*>|\{\d+\} ok)`),
	},
}

// continuations are the prompts for the rest of a command.
var continuations = forms{
	{
		name: "open construct", kind: Shell, example: "dquote> ",
		reason: "zsh names what is open.",
		shape:  re(`^((?:(?:[db]?quote|heredocd?|for|foreach|while|until|if|then|else|elif|case|pipe|cmdand|cmdor|cmdsubst|subsh|cursh|function|braceparam|math) ?)+>|∙` + ends),
	},
	{
		name: "dots", kind: REPL, example: "... ",
		reason: "They stand in for an interpreter's first prompt.",
		shape:  re(`^(\.\.\.|\.{3,}:|\(?[\w;'"]*\.{2,3}>` + ends),
	},
	{
		name: "arrow or open quote", kind: REPL, example: "    -> ",
		reason: "Database clients show what is open, under the first sign.",
		shape:  re(`^(->|['"\x60]>|/\*>` + ends),
	},
	{
		name: "name and what is open", kind: REPL, example: "shop(> ",
		reason: "What is open takes the place of the equals sign.",
		shape:  re(`^([A-Za-z_]\w*[-('"$][*!]?[#>]` + ends),
	},
}

// looseForms could be a question or output as well, so they count only with nothing typed.
var looseForms = forms{
	{
		name: "shell's sign", kind: Shell, example: "web1% ",
		reason: "It stands alone or after a host or folder. A number before it would make a price or a percentage.",
		shape:  re(`^(?:[$#%]|` + environment + `[\pL~/\[][^\s#]*(?:[$%]|[/~]#)|` + environment + `\[[^\s#]*\]#|` + environment + `(?:\S+ ){0,3}\S*[^\s\d#] \$|\S*[^\s\d#] %|(?:\S+ ){0,3}\S*[\])]\$)$`),
	},
	{
		name: "bracketed user, host and folder", kind: Shell, example: "[root@esx1:~] ",
		reason: "The folder shows a shell, though there is no sign.",
		shape:  re(`^\[[\w.-]+@[\w.-]+[: ][~/][^\]]*\]$`),
	},
	{
		name: "host name and #", kind: Device, example: "Edge|7#",
		reason: "Most devices show it, some with a role before it or a mode after.",
		shape:  re(`^(?:[*!]|` + tag + ` ?)?` + hostName + `(?: [\w./-]+)?(?: ?` + tag + `)* ?#$`),
	},
	{
		name: "host name, role and >", kind: Device, example: "{master}sw1> ",
		reason: "A role in brackets sets it apart from a word and >.",
		shape:  re(`^(?:(?:\{[^{}]+\}|\[[\w:-]+\]) ?` + hostName + `|` + hostName + ` ?(?:\{[^{}]+\}|\[[A-Za-z][\w:-]+\])) ?>$`),
	},
	{
		name: "firmware's word", kind: Device, example: "=> ",
		reason: "A last resort: these would pass for an arrow, a reply or a label.",
		shape:  re(`^(?:=>|ok|(?:switch|boot|ap):)$`),
	},
	{
		name: "a few words and >", kind: Generic, example: "console> ",
		reason: "Anything may show it. A device's is told by having no space after it.",
		shape:  re(`^(?:>{1,2}|[\pL\d~/\[(*][^<>\s]*(?: [^<>\s]+){0,2} ?>{1,3}|[\w.-]*=>)$`),
	},
	{
		name: "bracketed word or initial", kind: REPL, example: "D ",
		reason: "A tool shows its name where a host would have a sign. One database has only its initial.",
		shape:  re(`^(?:\([a-z][\w-]*\)|D)$`),
	},
}
