package ask

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode/utf16"
)

// dialog is a desktop's program that shows a text and prints the answer.
type dialog struct {
	name string
	// password gives the arguments that ask for a secret.
	password func(text string) []string
	// yesOrNo gives the arguments and input that ask for an approval, and whether they would show all of the text.
	// Enter alone must mean no.
	yesOrNo func(text string) (p program, fits bool)
	// yes is what it prints for one, besides exiting with 0.
	yes     string
	env     []string
	abandon bool
}

// A box that doesn't scroll stays on a small screen with this many rows, and with words no wider than a row.
const boxRows, boxColumns = 20, 80

func fitsBox(text string) bool {
	return Rows(text, boxColumns) <= boxRows && !slices.ContainsFunc(strings.Fields(text), func(word string) bool { return len(word) > boxColumns })
}

var zenity = dialog{
	name: "zenity",
	// --password never shows the text. An entry's label consumes underscores and backslashes.
	password: func(text string) []string {
		return []string{"--entry", "--hide-text", "--title=pty-mcp", "--text=" + strings.NewReplacer(`_`, `__`, `\`, `\\`).Replace(text)}
	},
	yesOrNo: func(text string) (program, bool) {
		if fitsBox(text) {
			return program{args: []string{"--question", "--title=pty-mcp", "--no-markup", "--default-cancel", "--width=640", "--text=" + text}}, true
		}
		// A long word would run off the edge, with no sign that it does.
		text = strings.Join(wrap(strings.Split(text, "\n"), boxColumns), "\n")
		// This one scrolls. It has no --default-cancel, but its Yes is off until the box is ticked.
		return program{input: text, args: []string{"--text-info", "--title=pty-mcp", "--width=800", "--height=560", "--font=monospace",
			"--checkbox=I have read it to the end", "--ok-label=Yes", "--cancel-label=No"}}, true
	},
}

var kdialog = dialog{
	name:     "kdialog",
	password: func(text string) []string { return []string{"--title", "pty-mcp", "--password", qtText(text)} },
	// A list, because --yesno has no option for its default button.
	yesOrNo: func(text string) (program, bool) {
		return program{args: []string{"--title", "pty-mcp", "--radiolist", qtText(text), "no", "No", "on", "yes", "Yes", "off"}}, fitsBox(text)
	},
	yes: "yes",
}

// qtText is always HTML, since kdialog would otherwise guess whether it is. It also expands backslashes.
func qtText(text string) string {
	return "<qt>" + strings.NewReplacer("\n", "<br>", `\`, "&#92;", "  ", "&nbsp; ").Replace(html.EscapeString(text)) + "</qt>"
}

var osascript = dialog{
	name: "osascript",
	password: func(text string) []string {
		return appleScript(`text returned of (display dialog (item 1 of argv) with title "pty-mcp" default answer "" with hidden answer)`, text)
	},
	yesOrNo: func(text string) (program, bool) {
		const line = `button returned of (display dialog (item 1 of argv) with title "pty-mcp" buttons {"No", "Yes"} default button "No")`
		return program{args: appleScript(line, text)}, fitsBox(text)
	},
	yes: "Yes",
}

func appleScript(line, text string) []string {
	return []string{"-e", "on run argv", "-e", line, "-e", "end run", text}
}

// maxPowershellText keeps the command, in which the text is encoded twice, under Windows' 32,767 characters.
const maxPowershellText = 6000

// Killing a Windows program from WSL can freeze the host's terminal, so this dialog closes itself instead.
var powershell = dialog{
	name:     "powershell.exe",
	abandon:  true,
	password: func(text string) []string { return powershellForm(passwordControls, text) },
	yesOrNo: func(text string) (program, bool) {
		return program{args: powershellForm(approvalControls, strings.ReplaceAll(text, "\n", "\r\n"))}, len(text) <= maxPowershellText
	},
	yes: "yes",
}

func powershellForm(controls, text string) []string {
	script := fmt.Sprintf(powershellScript, base64.StdEncoding.EncodeToString([]byte(text)), controls, timeLimit.Milliseconds())
	var wide []byte
	for _, unit := range utf16.Encode([]rune(script)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	return []string{"-NoProfile", "-NonInteractive", "-EncodedCommand", base64.StdEncoding.EncodeToString(wide)}
}

const noWindow = "pty-mcp has no window"

// The answer is written as bytes, because the console's code page would mangle it.
const powershellScript = `$ErrorActionPreference = 'Stop'
try {
Add-Type -AssemblyName System.Windows.Forms
$text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('%s'))
$form = New-Object Windows.Forms.Form -Property @{Text='pty-mcp'; TopMost=$true; AutoSize=$true; AutoSizeMode='GrowAndShrink'; StartPosition='CenterScreen'}
$panel = New-Object Windows.Forms.FlowLayoutPanel -Property @{FlowDirection='TopDown'; AutoSize=$true}
%s
$form.Controls.Add($panel)
$timer = New-Object Windows.Forms.Timer -Property @{Interval=%d}
$timer.Add_Tick({ $form.Close() })
$timer.Start()
$result = $form.ShowDialog()
} catch { [Console]::Error.WriteLine('` + noWindow + `'); exit 2 }
if ($result -ne 'OK') { exit 1 }
$bytes = [Text.Encoding]::UTF8.GetBytes($box.Text)
$out = [Console]::OpenStandardOutput()
$out.Write($bytes, 0, $bytes.Length)
$out.Flush()
`

// Each set of controls has a $box, whose text is the answer.
const passwordControls = `$label = New-Object Windows.Forms.Label -Property @{Text=$text; UseMnemonic=$false; AutoSize=$true; MaximumSize='600,0'}
$box = New-Object Windows.Forms.TextBox -Property @{UseSystemPasswordChar=$true; Width=400}
$form.AcceptButton = New-Object Windows.Forms.Button -Property @{Text='OK'; DialogResult='OK'}
$form.CancelButton = New-Object Windows.Forms.Button -Property @{Text='Cancel'; DialogResult='Cancel'}
$panel.Controls.AddRange(@($label, $box, $form.AcceptButton, $form.CancelButton))`

const approvalControls = `$view = New-Object Windows.Forms.TextBox -Property @{Multiline=$true; ReadOnly=$true; ScrollBars='Vertical'; Width=700; Height=360; TabStop=$false}
$view.Text = $text
$box = @{Text='yes'}
$no = New-Object Windows.Forms.Button -Property @{Text='No'; DialogResult='Cancel'}
$yes = New-Object Windows.Forms.Button -Property @{Text='Yes'; DialogResult='OK'}
$form.AcceptButton = $no
$form.CancelButton = $no
$panel.Controls.AddRange(@($view, $no, $yes))`
