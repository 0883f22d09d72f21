package commands

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxUnclosed bounds the quotes, brackets and keywords that an unfinished line is still parsed without.
const maxUnclosed = 64

// parse reads text as bash would, or else as zsh. Text that is unfinished is read as far as it goes.
// A nil file means that neither could be done.
func parse(text string) (file *syntax.File, unfinished bool) {
	for _, language := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(text), "")
		if syntax.IsIncomplete(err) {
			unfinished = true
			file, err = syntax.NewParser(syntax.Variant(language), syntax.RecoverErrors(maxUnclosed)).Parse(strings.NewReader(text), "")
		}
		if err == nil {
			return file, unfinished
		}
	}
	return nil, unfinished
}

func (s scope) readBash(text string) {
	if strings.HasSuffix(text, `\`) {
		text += "\n" // or the parser would take the backslash for part of a word
	}
	file, unfinished := parse(text)
	if file != nil {
		s.walk(source(text), file)
		return
	}
	s.readLoosely(text) // a shell runs the good lines of a paste, and may know syntax that we don't
	if !unfinished {
		s.add(Command{Text: strings.TrimSpace(text), Unknown: "it does not parse as a shell line"})
	}
}

// walk finds the statements anywhere below a node.
func (s scope) walk(src source, node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			s.statement(src, node)
			return false
		case *syntax.ProcSubst:
			inner := s
			if node.Op == syntax.CmdOut {
				inner.stdin = unknownInput
			}
			for _, stmt := range node.Stmts {
				inner.statement(src, stmt)
			}
			return false
		}
		return true
	})
}

// statement adds a statement's commands, and returns what it prints.
func (s scope) statement(src source, stmt *syntax.Stmt) (output *word) {
	if stmt == nil || !s.afford("") {
		return unknownInput
	}
	var c call
	for _, r := range stmt.Redirs {
		c.redirections = append(c.redirections, src.redirection(r))
		if input := src.input(r); input != nil {
			s.stdin = input
		}
		s.walk(src, r)
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		s.run(c)
		if output = s.statement(src, cmd.X); cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			s.stdin = output
			return s.statement(src, cmd.Y)
		}
		s.statement(src, cmd.Y)
		return unknownInput
	case *syntax.CallExpr:
		for _, arg := range cmd.Args {
			c.words = append(c.words, s.braceWords(src, arg)...)
		}
		if len(cmd.Args) == 0 {
			s.inert(src.of(cmd))
		}
	case *syntax.DeclClause:
		c.words = []word{{text: cmd.Variant.Value}}
		for _, arg := range cmd.Args {
			c.words = append(c.words, src.assignment(arg))
		}
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		s.inert(src.of(cmd))
	case *syntax.TimeClause:
		if text := src.of(cmd); s.afford(text) {
			s.add(Command{Text: squeeze(text), Kind: Incidental})
		}
	}
	s.run(c)
	if stmt.Cmd != nil {
		s.walk(src, stmt.Cmd)
	}
	return s.output(c.words)
}

func (s scope) inert(text string) {
	if s.afford(text) {
		s.add(Command{Text: text, Kind: Inert})
	}
}

func (src source) assignment(a *syntax.Assign) word {
	if a.Name == nil {
		return src.word(a.Value, notQuoted)
	}
	if a.Value == nil || a.Index != nil || a.Append {
		return word{text: src.of(a)}
	}
	return word{text: a.Name.Value + "=" + src.word(a.Value, notQuoted).text}
}

func (src source) redirection(r *syntax.Redirect) string {
	operator := r.Op.String()
	if r.N != nil {
		operator = r.N.Value + operator
	}
	return redirection(operator, src.word(r.Word, notQuoted).text)
}

// input returns what a redirection gives to stdin, or nil if it is about something else.
func (src source) input(r *syntax.Redirect) *word {
	if r.N != nil && r.N.Value != "0" || r.Word == nil {
		return nil
	}
	switch r.Op {
	case syntax.WordHdoc:
		return new(src.word(r.Word, notQuoted))
	case syntax.Hdoc, syntax.DashHdoc:
		if r.Hdoc != nil && strings.ContainsAny(src.of(r.Word), `'"\`) {
			return &word{text: r.Hdoc.Lit()}
		}
		return new(src.word(r.Hdoc, inDocument))
	case syntax.RdrIn, syntax.RdrInOut, syntax.DplIn:
		return fileInput(src.word(r.Word, notQuoted).text)
	}
	return nil
}
