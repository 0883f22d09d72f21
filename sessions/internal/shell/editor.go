package shell

// Editor says how to give a command to a shell with our hooks, so that the person's key bindings, widgets and
// abbreviations can't change it. The zero value is a shell that offers no such way.
type Editor struct {
	// PasteStart opens text that is inserted as it is, up to the usual end of a bracketed paste.
	PasteStart string
	// QuotesKeys is set instead if each key must follow ctrl+v.
	QuotesKeys bool
	// Enter runs the line as it stands. It is empty if only the Enter key does.
	Enter string
	// Redraws is set if it has no second prompt, and draws all of an unfinished command again after each line.
	Redraws bool
	// NoTabs is set if a tab can only be a request to complete.
	NoTabs bool
	// Queries is set if it asks where the cursor is just after its prompt.
	Queries bool
}

// editors are named by the hooks, in their hello. The hooks bind these keys. They start with ctrl+^,
// which shells leave unused, and are short because an editor makes several system calls for each byte.
var editors = map[string]Editor{
	"bound": {PasteStart: "\x1ep", Enter: "\x1ee"},
	// bash before 4.4 can't take a paste.
	"quoted": {QuotesKeys: true, Enter: "\x1ee"},
	"ash":    {NoTabs: true, Queries: true},
	// fish has no command that starts a paste, so the hooks make its usual one literal.
	"fish": {PasteStart: "\x1b[200~", Enter: "\x1e", Redraws: true},
}
