package classify

import "strings"

// askingMarks end a question or the label of a field.
const askingMarks = ":：?？؟›»"

const (
	yesWord = `(?:y|yes|j|ja|o|oui|s|si|sí|sì|sim|t|tak|d|da|e|evet|a|ano|k|д|да|是|はい|예)`
	noWord  = `(?:n|no|nein|nee|nej|non|não|nao|nie|ne|h|hayır|e|н|нет|否|いいえ|아니오)`
	// answerEnd is what may follow the choices: other choices, a default, marks, and a half-typed answer.
	answerEnd = `(?:[/,| ][^\])]*\]?)?[\])>}]*[\s:：?？.›»>]*(?:[\[(][^\])]*[\])][\s:：?？]*)?(?:y|n|yes|no)?$`
)

var (
	// yesNo are the ways to offer yes and no, on a lower-case line.
	yesNo = []pattern{
		// A pair, in either order.
		re(`(?:^|[^\pL/])(?:` + yesWord + `[\])'"]?(?: ?[/|,] ?| or )[\[('"]?` + noWord + `|no?/y(?:es)?)` + answerEnd),
		// The default alone, as IOS, fsck and zsh give it.
		re(`(?:[\[(<](?:confirm|y|n|yes|no|[ny]{2}[a-z]{1,4})[\])>])[\s:?]*$`),
		// Keys marked inside the words, as in vim, unzip and PowerShell.
		re(`[\[(]y[\])] ?(?:es|yes).*[\[(]n[\])] ?(?:o|no)\b.*[:?]$`),
		// A word to be typed out.
		re(`(?:type|enter|answer) (?:uppercase )?['"]?y(?:es)?\b.*[:?]$`),
	}
	// keyPress asks for a key and nothing more. Ctrl-C is left out: servers mention it and carry on.
	keyPress = re(`(?:press|hit|strike|push|tap) (?:the |a )?[<\['"]?(?:any ?key|key|enter|return|ret\b|space|esc)|any (?:other )?key to|` +
		`beliebige taste|(?:eingabetaste|enter).* drücken|drücken sie|appuyez sur|(?:pulse|presione|pressione|prima|premere|premi) .*(?:tecla|tasto|intro|enter|invio)|` +
		`druk op|naciśnij|нажмите|任意[键鍵]|按.*(?:回车|enter)|キーを押|아무 키`)
	// consoleGreeting waits for a key however many empty lines follow it.
	consoleGreeting = terms(`to get started, to activate`)
	// pagerMarker is how pagers and devices say that there is more.
	pagerMarker = re(`^[-<(\[ ]*-+ ?\(?(?:more|mehr|plus|más|mais|ancora|далее|更多|続ける|続き)\b|^[-<(\[ ]*--(?:más|далее|更多|続)|^[<(\[]more[>)\]]|^more(?:\.\.\.|: <space>| \(\d+%\))|` +
		`\(end\)(?: - next: .*)?$|\blines? \d+-\d+|^manual page |^--.*\b(?:for more|quit)\b|^-- \[q quit|` +
		`(?:space|any key|<ret>).*(?:continue|more|next page).*\bq\b.*quit|\(q to quit\)|第 ?\d+(?:/\d+)? ?[頁页].*\d+%`)
	imperative = terms(`enter, re-enter, reenter, retype, re-type, repeat, confirm, type, please, provide, specify, choose, select, input, give, paste,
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
	// offersLetters lists one-letter answers of which y is one.
	offersLetters = re(`[\[(]y(?:[,/]\S)+[\])]`)
)

func asksYesNo(lower string) bool {
	for _, p := range yesNo {
		if p.matches(lower) {
			return true
		}
	}
	return offersLetters.matches(lower) && endsIn(lower, askingMarks+"])")
}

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

// pager recognises a marker on the cursor's line.
func (v *view) pager() (Verdict, bool) {
	text := strings.TrimSpace(v.before + v.after)
	// less turns the keypad on, and ends its page with a colon or a highlighted name.
	less := v.Screen.CursorRow == v.bottom && v.after == "" && text != "" &&
		(text == ":" && !v.spaced() || v.highlighted(v.bottom) && (v.Screen.AppCursor || v.multiplexed))
	if !less && !pagerMarker.matches(strings.ToLower(text)) {
		return Verdict{}, false
	}
	return Verdict{State: Pager, Prompt: text, Confidence: Likely, LinePager: !less && !v.Screen.AltScreen && !v.highlightedByLess()}, true
}

func (v *view) highlightedByLess() bool {
	return v.Screen.AppCursor && v.highlighted(v.Screen.CursorRow)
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
	case strings.HasPrefix(text, "? "), withDefault.matches(text):
	case endsIn(text, "?？؟"):
		if hasLetter(text) && !openQuestion.in(aside().ReplaceAllString(lower, " ")) && !userName.starts(lower) && !imperative.starts(lower) {
			found.State = Confirmation
		}
	case endsIn(text, ":："):
		if !imperative.in(lower) && !userName.in(lower) || strings.HasPrefix(lower, "last login") {
			found.Confidence = Weak
		}
	case endsIn(text, "›»>") && v.spaced() && (imperative.starts(lower) || strings.Contains(text, ": ") || strings.Contains(text, "? ")):
	default:
		return Verdict{}, false
	}
	return found, true
}

// answerBegun recognises a question with text after it, which only a line editor or a login makes credible.
func (v *view) answerBegun() (Verdict, bool) {
	m := filledField().FindStringSubmatch(v.text)
	if m == nil {
		return Verdict{}, false
	}
	label := strings.ToLower(m[1])
	login := userName.in(label) && len(strings.Fields(v.text)) <= 3 && !strings.HasPrefix(label, "last")
	return Verdict{State: InputPrompt, Prompt: m[1]}, v.Screen.BracketedPaste || login || imperative.starts(label) || withDefault.matches(label)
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

// inlineYesNo is the pair of buttons that prompt libraries draw.
var inlineYesNo = re(`\bYes\b[\s/○●]+No\b`)

// parkedQuestion recognises the open question of a prompt library that hides the cursor and leaves it below:
// a block with a heavy bar down its side, or one headed by a filled diamond.
func (v *view) parkedQuestion() (Verdict, bool) {
	const reach = 8
	if !v.Screen.CursorHidden {
		return Verdict{}, false
	}
	found, others := Verdict{State: InputPrompt, Confidence: Likely}, 0
	for y := v.Screen.CursorRow; y >= max(v.Screen.CursorRow-reach, 0) && others <= 2; y-- {
		row := strings.TrimSpace(v.row(y))
		if inlineYesNo.matches(row) {
			found.State = Confirmation
		}
		switch {
		case startsIn(row, "◆") || startsIn(row, "┃") && !startsIn(strings.TrimSpace(v.row(y-1)), "┃"):
			found.Prompt = strings.TrimLeft(row, "◆┃ ")
		case (row == ">" || strings.HasPrefix(row, "> ")) && v.Screen.BracketedPaste: // a bare text field
			found.Prompt = row
			if title, _ := v.lineAbove(y); endsIn(title, askingMarks) {
				found.Prompt = title
			}
		case row != "" && !startsIn(row, "┃│└"):
			others++
			continue
		default:
			continue
		}
		if found.State == InputPrompt && labelsSecret(found.Prompt) {
			found.State = PasswordPrompt
		}
		return found, true
	}
	return Verdict{}, false
}

// labelsSecret reports whether the title of a text field names a secret.
func labelsSecret(title string) bool {
	if !endsIn(title, askingMarks) {
		title = strings.TrimRight(title, ".") + ":"
	}
	_, ok := secretQuestion(title)
	return ok
}
