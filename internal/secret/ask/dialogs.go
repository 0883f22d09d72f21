package ask

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"html"
	"strings"
	"unicode/utf16"
)

// dialog is a desktop's program that shows a text and prints what was typed.
type dialog struct {
	name    string
	args    func(text string) []string
	env     []string
	abandon bool
}

// zenity's --password never shows the text. An entry's label consumes underscores and backslashes.
var zenity = dialog{name: "zenity", args: func(text string) []string {
	return []string{"--entry", "--hide-text", "--title=pty-mcp", "--text=" + strings.NewReplacer(`_`, `__`, `\`, `\\`).Replace(text)}
}}

// kdialog guesses whether a text is HTML, so always give it HTML. It also expands backslashes.
var kdialog = dialog{name: "kdialog", args: func(text string) []string {
	rich := strings.NewReplacer("\n", "<br>", `\`, "&#92;").Replace(html.EscapeString(text))
	return []string{"--title", "pty-mcp", "--password", "<qt>" + rich + "</qt>"}
}}

var osascript = dialog{name: "osascript", args: func(text string) []string {
	return []string{
		"-e", "on run argv",
		"-e", `text returned of (display dialog (item 1 of argv) with title "pty-mcp" default answer "" with hidden answer)`,
		"-e", "end run", text,
	}
}}

// Killing a Windows program from WSL can freeze the host's terminal, so this dialog closes itself instead.
var powershell = dialog{name: "powershell.exe", abandon: true, args: func(text string) []string {
	script := fmt.Sprintf(powershellScript, base64.StdEncoding.EncodeToString([]byte(text)), timeLimit.Milliseconds())
	var wide []byte
	for _, unit := range utf16.Encode([]rune(script)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	return []string{"-NoProfile", "-NonInteractive", "-EncodedCommand", base64.StdEncoding.EncodeToString(wide)}
}}

const noWindow = "pty-mcp has no window"

// The answer is written as bytes, because the console's code page would mangle it.
const powershellScript = `$ErrorActionPreference = 'Stop'
try {
Add-Type -AssemblyName System.Windows.Forms
$text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('%s'))
$form = New-Object Windows.Forms.Form -Property @{Text='pty-mcp'; TopMost=$true; AutoSize=$true; AutoSizeMode='GrowAndShrink'; StartPosition='CenterScreen'}
$panel = New-Object Windows.Forms.FlowLayoutPanel -Property @{FlowDirection='TopDown'; AutoSize=$true}
$label = New-Object Windows.Forms.Label -Property @{Text=$text; UseMnemonic=$false; AutoSize=$true; MaximumSize='600,0'}
$box = New-Object Windows.Forms.TextBox -Property @{UseSystemPasswordChar=$true; Width=400}
$form.AcceptButton = New-Object Windows.Forms.Button -Property @{Text='OK'; DialogResult='OK'}
$form.CancelButton = New-Object Windows.Forms.Button -Property @{Text='Cancel'; DialogResult='Cancel'}
$panel.Controls.AddRange(@($label, $box, $form.AcceptButton, $form.CancelButton))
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
