package menu

import (
	"strings"
	"testing"

	"pty-mcp/vt"
)

// markup spells the sequences that the written screens use. ‸ is where the cursor ends up.
var markup = strings.NewReplacer("\n", "\r\n", "{hide}", "\x1b[?25l", "{alt}", "\x1b[?1049h", "{bar}", "\x1b[7m", "{blue}", "\x1b[44m",
	"{cyan}", "\x1b[36m", "{dim}", "\x1b[2m", "{line}", "\x1b[4m", "{}", "\x1b[0m", "{last}", "\x1b[24H", "‸", "\x1b7")

// setUp draws rows as firmware does, on grey and above a legend.
func setUp(rows ...string) string {
	colours := strings.NewReplacer("{item}", "\x1b[0;30;47m", "{head}", "\x1b[0;34;47m", "{grey}", "\x1b[0;1;30;47m", "{white}", "\x1b[0;1;37;47m",
		"{lit}", "\x1b[0;37;40m", "{pop}", "\x1b[0;37;44m")
	return colours.Replace("{item}\x1b[2J\n" + strings.Join(rows, "\n") + "{last}{lit} ^v=Move Highlight  <Enter>=Select Entry")
}

func drawn(screen string) *vt.Screen {
	input := markup.Replace(screen)
	if strings.Contains(screen, "‸") {
		input += "\x1b8"
	}
	return recording{Rows: 24, Cols: 80, Input: []byte(input)}.screen()
}

// The screens are written to imitate programs and devices, and are model-labelled.
var written = []struct{ name, screen, want string }{
	{"firewall in columns", " 0) Logout (SSH only)      3) Reboot system\n 1) Assign Interfaces      4) Shell\n 2) Set IP address\n\nEnter an option: ", "typed 0=Logout (SSH only)|1=Assign Interfaces|2=Set IP address|3=Reboot system|4=Shell"},
	{"power strip", "------- Control Console -------\n\n     1- Device Manager\n     2- Network\n\n     <ESC>- Main Menu, <ENTER>- Refresh\n> ", "typed 1=Device Manager|2=Network"},
	{"dashes", "Setup\n 1 - Ports\n 2 - VLANs\n Q - Quit\nChoice? ", "typed 1=Ports|2=VLANs|Q=Quit"},
	{"partition type", "Command (m for help): n\nPartition type\n   p   primary (0 primary, 4 free)\n   e   extended\nSelect (default p): ", "typed p=primary (0 primary, 4 free)|e=extended"},
	{"keys as the prompt", "n) New remote\ns) Set configuration password\nq) Quit config\nn/s/q> ", "typed n=New remote|s=Set configuration password|q=Quit config"},
	{"paragraphs", "You can:\n\n(q)  Quit and do nothing.\n\n(0)  Exit, creating the file\n     with a comment.\n\n(1)  Continue to the main menu.\n\n--- Type one of the keys in parentheses --- ", "typed q=Quit and do nothing.|0=Exit, creating the file|1=Continue to the main menu."},
	{"first letters", "(R)ead mail   (S)end mail\n(Q)uit\nYour choice: ", "typed R=Read mail|S=Send mail|Q=Quit"},
	{"boxed numbers", "+-------------+\n| 1. Status   |\n| 2. Reboot   |\n+-------------+\nSelect: ", "typed 1=Status|2=Reboot"},
	{"key typed", "1) Start\n2) Stop\nChoice: 2", "typed 1=Start|2=Stop"},
	{"asked again", "1) Start\n2) Stop\n#? 7\n#? ", "typed 1=Start|2=Stop"},
	{"invalid answer", "1) Start\n2) Stop\nChoice: 7\nInvalid choice\nChoice: ", "typed 1=Start|2=Stop"},
	{"prompt on its own line", "1) Start\n2) Stop\nChoose one:\n", "typed 1=Start|2=Stop"},
	{"title as the only prompt", "Select an option:\n1) Start\n2) Stop\n", "typed 1=Start|2=Stop"},
	{"headings", "Network\n  1) Address\n  2) Routes\nSystem\n  3) Reboot\nOption: ", "typed 1=Address|2=Routes|3=Reboot"},
	{"password among the options", "1. Change password\n2. Exit\nEnter choice [1-2]: ", "typed 1=Change password|2=Exit"},
	{"Chinese", "1、查看状态\n2、退出\n请选择：", "typed 1=查看状态|2=退出"},
	{"boot loader", "  BOOT MENU\n\n<1> Boot system\n<2> Enter serial submenu\n<0> Reboot\n\nEnter your choice(0-2): ", "typed 1=Boot system|2=Enter serial submenu|0=Reboot"},
	{"list then shell", "1. Buy milk\n2. Call Ada\nada@host:~$ ", ""},
	{"list then device", "1) Gi0/1\n2) Gi0/2\nswitch>", ""},
	{"list then device in a mode", "Select one\n1) Gi0/1\n2) Gi0/2\nswitch(config)# ", ""},
	{"list then REPL", "> console.log(steps)\n1. one\n2. two\n> ", ""},
	{"list then router", "1. one\n2. two\n[admin@edge] /ip> ", ""},
	{"list then debugger", "1: x = 1\n2: y = 2\n(gdb) ", ""},
	{"steps then yes or no", "1. Stop\n2. Wipe\nContinue? [y/N] ", ""},
	{"steps then a name", "1. Open the page\n2. Copy it\nUser name: ", ""},
	{"steps still running", "1. Fetch\n2. Build\n", ""},
	{"answered", "1) Start\n2) Stop\nChoice: 2\n", ""},
	{"answered then asked", "1) Add\n2) Drop\nChoice: 1\nSelect a size: ", ""},
	{"clack select", "{hide}◆  Pick one\n│  {dim}○ Vue{}\n│  ● React\n│  {dim}○ Lit{}\n└\n", "-Vue|>+React|-Lit"},
	{"clack multiselect", "{hide}◆  Tools\n│  ◼ {dim}Lint{}\n│  ◻ Format\n│  ◻ {dim}Test{}\n└\n", "+Lint|>-Format|-Test"},
	{"clack confirm", "{hide}◆  Install?\n│  ● Yes / ○ No\n└\n", "across >+Yes|-No"},
	{"promptui", "{hide}Use the arrow keys to navigate: ↓ ↑ → ←\n? Day:\n↑   Tue\n  ▸ {line}Wed{}\n↓   Thu\n", "Tue|>Wed|Thu"},
	{"gum", "{hide}Choose:\n  red\n> green\n  blue\n\n  ••\n\n←↓↑→ navigate • enter submit", "red|>green|blue"},
	{"gum confirm", "{hide} Delete it?\n\n \x1b[48;5;235m   Yes   {}  \x1b[48;5;212m   No   {}\n\n←→ toggle • enter submit", "across Yes|>No"},
	{"questionary", "? Size? (Use arrow keys)‸\n   Small\n » Large\n   ---------\n   Other", "Small|>Large|Other"},
	{"inquirer checkbox", "{hide}? Toppings\n ◉ Ham\n❯◯ Egg\n ◯ Kale\n(Move up and down to reveal more choices)", "+Ham|>-Egg|-Kale"},
	{"survey", "{hide}? Days:  [Use arrows to move, space to select]\n  [x]  Mon\n> [ ]  Tue\n", "+Mon|>-Tue"},
	{"numbers under a pointer", "{hide}Do you want to proceed?\n❯ 1. Yes\n  2. No, go back\n", ">1=Yes|2=No, go back"},
	{"description of the current item", "{hide}? Kind\n❯   App {dim}- a web app{}\n    Library\n", ">App|Library"},
	{"one item left", "{hide}? Search: be\n❯ beta\n", ">beta"},
	{"toggle", "{hide}? Use TypeScript? › No / {line}Yes{}", "across No|>Yes"},
	{"quoted mail", "Ada wrote:\n> hello\n  there\nada@host:~$ ", ""},
	{"diff", "2c2\n< old\n---\n> new\n", ""},
	{"branches", "  dev\n* main\n", ""},
	{"arrow prompt", "  indented output\n❯ ls", ""},
	{"server banner", "{hide}  ➜  Local:   http://localhost:5173/\n  ➜  Network: use --host\n", ""},
	{"progress list", "{hide}Installing:\n✔ fetch\n✔ unpack\n◼ link\n", ""},
	{"pointer left behind", "? Pick\n❯ one\n  two\nada@host:~$ ", ""},
	{"curses bar", "{alt}{hide}\n  Installer\n\n    Keyboard\n    {bar}Disks{}\n    Network\n", "Keyboard|>Disks|Network"},
	{"script bar", "Choose a host:\n  alpha\n  {bar}beta{}\n  gamma\n", "alpha|>beta|gamma"},
	{"pull-down", "{alt}{hide} {bar} File {} Edit\n┌────────┐\n│ Open   │\n│{blue} Save   {}│\n├────────┤\n│ Quit   │\n└────────┘", "Open|>Save|Quit"},
	{"lone colour", "{hide}Which one? (arrow keys)\n\n  one\n  {cyan}two{}\n  three\n", "one|>two|three"},
	{"kernel configuration", "{alt}┌────────────────────────┐\n│ ┌────────────────────┐ │\n│ │     General  --->  │ │\n│ │ {blue}[*] ‸Modules{}        │ │\n│ │ < > Sound          │ │\n│ └────────────────────┘ │\n│  {blue}<Select>{}  < Exit >    │\n└────────────────────────┘", "General|>+Modules|-Sound|>(Select)|(Exit)"},
	{"square buttons", "{alt}{hide}┌──────────────────────┐\n│ Delete it?           │\n│ [ Yes ]  {bar}[ No ]{}      │\n└──────────────────────┘", "(Yes)|>(No)"},
	{"completion", "host% cd src/‸\ndocs/  {bar}src/ {}  test/", "across docs/|>src/|test/"},
	{"finder with a gutter", "{dim}▌{} two\n{blue}▌ one{}\n  2/2 ────\n> ", "two|>one"},
	{"finder with its list on top", "{alt}  one\n> two\n\x1b[23H  2/2 ────\n> ", "one|>two"},
	{"cursor line", "{alt}one\n{blue}‸two      {}\nthree\x1b[22H~\n~\n", ""},
	{"search match", "{alt}Options:\nalpha\n{bar}beta{}\ngamma{last}:", ""},
	{"process list", "{alt}{hide}\n\n  PID USER  CPU  Command\n{blue}  101 root  0.0  init   {}\n  102 root  0.1  sshd\n  103 ada   0.2  bash", ""},
	{"file panel", "{alt}{hide}┌──────────────┐\n│ a.txt │  12  │\n│{blue} b.txt │  40  {}│\n│ c.txt │   7  │\n└──────────────┘", ""},
	{"set-up page", setUp(" {head}Devices{item}", " > {lit}Disks{item}                      {head}Opens the list{item}", "", "   Boot mode              <Legacy>", "   Quiet                  [X]", "   {head}Press ESC to exit.{item}"), ">Disks|Boot mode|+Quiet"},
	{"set-up page with one submenu", setUp(" > Disks", "   Boot mode              {lit}<Legacy>{item}", "   {grey}Locked                 [ ]{item}", "   Reset"), "Disks|>Boot mode|Reset"},
	{"set-up page in white", setUp("│ {head}Date                 [01/02]   │Sets it{item}", "│{white}► Power{item}                         │", "│                                │", "│ {head}Fans{item}                           │"), "Date|>Power|Fans"},
	{"pop-up list", setUp("   Mode    {lit}<A>{item}", "   Size {pop}┌──────┐{item}", "   Fans {pop}│ Fast │{item}", "        {pop}│ {bar}Slow\x1b[27m │{item}", "        {pop}└──────┘{item}"), "Fast|>Slow"},
	{"pop-up question", setUp("   {lit}Mode{item}", "   Size {pop}┌───────────────────┐{item}", "   Fans {pop}│ Save? 'Y' or 'N'  │{item}", "        {pop}└───────────────────┘{item}"), "typed Y=Yes|N=No"},
	{"pop-up message", setUp(" > {lit}Mode{item}", "   Size ┌────────┐", "   Fans │ Wait   │", "        └────────┘"), ""},
	{"page between two highlights", setUp(" > Disks", "   Reset"), ""},
	{"page with its cursor on a note", setUp("   Disks", "   {lit}Reset{item}", "   {head}<Esc> leaves this page.          ‸"), "Disks|>Reset"},
	{"row of choices in a frame", "{alt}{hide}Use the arrow keys\n┌──────────────┐\n│ Delete it?   │\n│              │\n│  ‸{bar}yes{}    no   │\n└──────────────┘", "across >yes|no"},
	{"side panel", "{alt}{hide}\x1b[42mSort by   {} NAME\nSize       a\n{blue}Age       {} b\nOwner      c", "Size|>Age|Owner"},
	{"side panel without the focus", "{alt}{hide}\x1b[42mSort by   {} NAME\nSize       {blue}a x{}\n\x1b[47mAge       {} b\nOwner      c", ""},
	{"test badge", "{hide}{blue} PASS {} a.test.js\n Tests: 1\n", ""},
}

func TestWrittenScreens(t *testing.T) {
	for _, c := range written {
		if got := describe(Read(drawn(c.screen))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEndsInSight(t *testing.T) {
	const top, blank, bottom = "{hide}+-------+\n", "|       |\n", "+-------+\nUse the arrow keys"
	for _, c := range []struct {
		name, screen string
		first, last  bool
	}{
		{"room to spare", top + "|*one   |\n| two   |\n" + blank + blank + bottom, true, true},
		{"full", top + "|*one   |\n| two   |\n" + bottom, false, false},
		{"more below", top + "|*one   |\n| two   |v\n" + bottom, true, false},
		{"more above", top + "|*one   |^\n| two   |\n" + blank + blank + bottom, false, true},
		{"more both ways", top + "|*one   |^\n| two   |v\n" + bottom, false, false},
		{"a later page", top + "|*one   |\n| two   |\n" + blank + blank + bottom + " (2 of 2)", false, false},
		{"no frame", "{hide}Pick:\n> one\n  two", false, false},
		{"short page", setUp("   {lit}one{item}", "   two"), true, true},
		{"scrolled page", setUp("                  ^", "   {lit}one{item}", "   two"), false, true},
	} {
		if m := Read(drawn(c.screen)); m == nil || m.ShowsFirst != c.first || m.ShowsLast != c.last {
			t.Errorf("%s: got %+v", c.name, m)
		}
	}
}

func TestBrowsers(t *testing.T) {
	const status = "{last}{blue}3 items\x1b[K{}"
	lit := func(text string) string { return "{blue}" + text + "\x1b[K{}\n" }
	for _, c := range []struct{ name, screen, want string }{
		{"sizes", "{alt}{hide}" + lit("Files") + "--- /srv ---\n 8.0 KiB [##] /logs\n" + lit(" 4.0 KiB [# ]  a.txt") + status, "/logs|>a.txt"},
		{"commits", "{alt}{hide}" + lit("2024-01-02 10:00 +0000 Ada o [main] Fix it") + "2024-01-01 09:00 +0000 Bob M─┐ Merge it" + status, ">Fix it|Merge it"},
		{"two lists", "{alt}{hide}\na\n" + lit("b") + "\nc\n" + lit("d") + status, ""},
		{"under a dialog", "{alt}{hide}\n" + lit("a.txt") + "b.txt ┌─── Delete? ───┐\nc.txt │  yes     no   │" + status, ""},
		{"measurements", "{alt}{hide}\n" + lit("1 root 20 0 0.5 init") + "2 root 20 0 0.1 sshd" + status, ""},
		{"cursor line", "{alt}one\n" + lit("‸two") + "three" + status, ""},
	} {
		if got := describe(ReadBrowser(drawn(c.screen))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
