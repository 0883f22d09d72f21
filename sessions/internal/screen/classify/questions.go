package classify

import "strings"

// askingMarks end a question or the label of a field.
const askingMarks = ":：?？؟›»"

var (
	// keyPress asks for a key and nothing more. Ctrl-C is left out: servers mention it and carry on.
	keyPress = re(`(?:press|hit|strike|push|tap) (?:the |a )?[<\['"]?(?:any ?key|key|enter|return|ret\b|space|esc)|any (?:other )?key to|` +
		`beliebige taste|(?:eingabetaste|enter).* drücken|drücken sie|appuyez sur|(?:pulse|presione|pressione|prima|premere|premi) .*(?:tecla|tasto|intro|enter|invio)|` +
		`druk op|naciśnij|нажмите|任意[键鍵]|按.*(?:回车|enter)|キーを押|아무 키`)
	// consoleGreeting waits for a key however many empty lines follow it.
	consoleGreeting = terms(`to get started, to activate`)
	imperative      = terms(`enter, re-enter, reenter, retype, re-type, repeat, confirm, type, please, provide, specify, choose, select, input, give, paste,
		geben sie, bitte, entrez, saisissez, veuillez, introduzca, ingrese, digite, informe, inserisci, inserire, voer, podaj, введите, 请, 請`)
	// userName is asked for where a password might be expected.
	userName = terms(`login, login as, username, user name, user, userid, user id, account, email, e-mail, benutzer*, utilisateur, identifiant, usuario, usuário,
		utente, gebruiker*, логин, пользовател*, 用户名, 使用者, 帳號, 账号, 代號, ユーザー名, ログイン, 사용자`)
	// openQuestion can't be answered by yes or no.
	openQuestion = terms(`what, what's, which, who, where, when, how, why, wie, was, welche*, wo, quel*, comment, où, cuál, qué, cómo, dónde, qual*, как*, name, 什么, 哪, 何`)
	// withDefault ends in the value that Enter takes.
	withDefault = re(`\S ?(?:\[[^\[\]]*\]|\([^()]*\)) ?[:：?]$|[:：?] ?(?:\[[^\[\]]*\]|\([^()]*\))$`)
	// filledField is a label and what has been typed after it.
	filledField = re(`^(.*?\pL[^:：?]*[:：?](?: ›)?) +\S`)
	// openEnd is a sign after which an answer or a command may be due: an arrow, an equals sign, a default or a prompt's sign.
	openEnd = re(`(?:[>=#]|\D[$%]|\S ?\[[^\[\]]*\]|\S \([^() ]*\))$`)
	// askingWord names what a question wants.
	askingWord = terms(`choice, option, selection, name, value, number, answer`)
	// nounToo are the imperatives that a report has as nouns.
	nounToo = terms(`type, input, select, repeat`)
)

func asksYesNo(lower string) bool {
	// S/N is a serial number, unless it is offered in brackets or asked as a question.
	serial := strings.Contains(lower, "s/n") && !strings.Contains(lower, "es/n") && !strings.ContainsAny(lower, "[(?")
	return !serial && yesNo.matches(lower)
}

// instructs reports whether a lower-case line tells the reader to give something.
func instructs(lower string) bool {
	start, _ := imperative.find(lower)
	return start >= 0 && (!nounToo.starts(lower[start:]) || !hasLetter(lower[:start]) || endsIn(strings.TrimSpace(lower[:start]), ".,:]"))
}

// asksForUser reports whether a lower-case label is a login's, and not a report's on one.
func asksForUser(lower string) bool {
	label := strings.TrimRight(lower, askingMarks+" ")
	last := lastWord(label)
	return !strings.HasPrefix(label, "last ") && userName.in(label) && (userName.in(last) || last == "name" || last == "as" || last == "id" || strings.Contains(label, " for "))
}

// AsksForUser reports whether a prompt is a login's request for a name.
func AsksForUser(prompt string) bool { return asksForUser(strings.ToLower(prompt)) }

// asksForKey tells "Press Enter to go on" from "Name (press Enter for none):".
func asksForKey(lower string) bool {
	at := keyPress().FindStringIndex(lower)
	if at == nil {
		return false
	}
	lead := lower[:at[0]]
	optional := strings.ContainsAny(lead, "([") || strings.HasSuffix(lead, "or ") || strings.Contains(lower, "default") || strings.Contains(lower, ", or type")
	return !optional || !endsIn(lower, askingMarks)
}

// confirmation recognises offered answers, or a request for a key.
func (v *view) confirmation() (Verdict, bool) {
	text := strings.TrimSpace(v.before + v.after)
	lower := strings.ToLower(text)
	return Verdict{State: Confirmation, Prompt: text, Confidence: Likely}, asksYesNo(lower) || asksForKey(lower)
}

// question recognises any other request for text, and questions that don't list their answers.
func (v *view) question() (Verdict, bool) {
	text, lower := v.text, strings.ToLower(v.text)
	found := Verdict{State: InputPrompt, Prompt: text, Confidence: Likely}
	switch {
	case strings.HasPrefix(text, "? "):
	case withDefault.matches(text):
		// A report puts remarks in round brackets too.
		if !v.spaced() && strings.Contains(text, ")") && !instructs(lower) && !strings.Contains(text, "?") {
			found.Confidence = Weak
		}
	case endsIn(text, "?？؟"):
		if hasLetter(text) && !openQuestion.in(aside().ReplaceAllString(lower, " ")) && !userName.starts(lower) && !imperative.starts(lower) {
			found.State = Confirmation
		}
	case endsIn(text, ":："):
		if !instructs(lower) && !asksForUser(lower) {
			found.Confidence = Weak
			return found, !v.reporting()
		}
	case endsIn(text, "›»>") && v.spaced() && (imperative.starts(lower) || strings.Contains(text, ": ") || strings.Contains(text, "? ")):
	case imperative.starts(lower) && v.spaced() && !v.indented() && !endsIn(text, ".!…") && strings.Contains(text, " "):
		found.Confidence = Weak // a request with no closing mark
	default:
		return Verdict{}, false
	}
	return found, true
}

// reporting reports whether a line that ends in a colon is a report's, and no question.
func (v *view) reporting() bool {
	// Under "Model: X1", a label with no space after it is still being written.
	return reportLines.matches(v.before) || v.Seen.Any() && !v.spaced() && strings.Contains(v.justAbove(), ": ") && !v.followsAnswer()
}

// followsAnswer reports whether the line above is a command, or a question and its answer.
func (v *view) followsAnswer() bool {
	above := v.justAbove()
	_, isCommand := v.promptOn(above)
	label, _, _ := strings.Cut(strings.ToLower(above), ": ")
	return isCommand || instructs(label) || asksForUser(label) || strings.ContainsAny(label, "?[")
}

// openSign recognises a short line of no known form that stops one space after a sign, or straight after a device's.
func (v *view) openSign() (Verdict, bool) {
	text, lower := v.text, strings.ToLower(v.text)
	likeADevice := !v.spaced() && !v.indented() && endsIn(text, "#>") && !strings.ContainsAny(text, `<"'=`) && !strings.HasSuffix(text, "->")
	if !likeADevice && !strings.HasSuffix(v.before, text+" ") || strings.HasPrefix(v.before, "   ") || v.after != "" || !isShort(text) || !hasLetter(text) ||
		startsIn(text, "#!|<") || !openEnd.matches(text) || progress.matches(strings.TrimRight(text, "-=>")) {
		return Verdict{}, false
	}
	if endsIn(text, ">#$%") && !askingWord.in(lower) && !instructs(lower) {
		return Verdict{State: AtPrompt, Prompt: text}, true
	}
	return Verdict{State: InputPrompt, Prompt: text}, true
}

// answerBegun recognises a question with text after it, which only a line editor or a login makes credible.
func (v *view) answerBegun() (Verdict, bool) {
	m := filledField().FindStringSubmatch(v.text)
	if m == nil {
		return Verdict{}, false
	}
	label := strings.ToLower(m[1])
	login := asksForUser(label) && len(strings.Fields(v.text)) <= 3
	return Verdict{State: InputPrompt, Prompt: m[1]}, v.Screen.BracketedPaste || login || imperative.starts(label) && !nounToo.starts(label) || withDefault.matches(label) && strings.ContainsAny(label, "[?")
}

// keyPressAbove recognises a request for a key that ended its line.
func (v *view) keyPressAbove() (Verdict, bool) {
	text, _ := v.lineAbove(v.top)
	lower := strings.ToLower(text)
	if !asksForKey(lower) || endsIn(text, "0123456789") { // a countdown that has run out
		return Verdict{}, false
	}
	if _, typed := v.promptOn(text); typed {
		return Verdict{}, false
	}
	return Verdict{State: Confirmation, Prompt: text}, v.row(v.top-1) != "" || consoleGreeting.in(lower)
}
