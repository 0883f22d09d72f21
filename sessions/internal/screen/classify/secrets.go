package classify

import "strings"

var (
	secretWords = terms(`*password, *passwords, passwd, pass phrase, pass-phrase, *passphrase, passcode, passkey, pwd, pass, pin, puk, secret, token,
		otp, totp, 2fa, mfa, one-time code, one time code, verification code, authentication code, authenticator code, auth code,
		security code, access code, recovery code, backup code, sms code, login code, two-factor code, digit code, tokencode,
		authorization code, code from your authenticator, yubikey,
		api key, api_key, apikey, api-key, encryption key, decryption key, unseal key, recovery key, master key, shared key, psk,
		unlock disk, will be hidden, input is hidden, will not be echoed,
		*passwort*, *kennwort*, passsatz, bestätigungscode, einmalcode, sicherheitscode, mot de passe, phrase secrète, phrase de passe,
		code de vérification, code secret, contraseña, clave, frase de paso, código de verificación, contrasenya, senha, palavra-passe,
		palavra passe, frase secreta, código de verificação, parola d'ordine, codice di verifica, *wachtwoord*, verificatiecode,
		*lösenord*, *passord*, *adgangskode*, kodeord, salasana*, hasło, hasła, heslo, hesla, geslo, lozink*, jelszó*, jelszav*,
		parola, parolă, parolanız*, parolası*, parolayı, şifre*, slaptažod*, parool*, парол*, лозинка, код подтверждения, пин-код, токен,
		κωδικός πρόσβασης, κωδικό πρόσβασης, συνθηματικό, kata sandi, sandi, kata laluan, mật khẩu, รหัสผ่าน, पासवर्ड, סיסמה, סיסמא,
		كلمة المرور, كلمة السر, گذرواژه, رمز عبور, 密码, 密碼, 口令, 验证码, 驗證碼, 令牌, 密钥, パスワード, パスフレーズ, 暗証番号,
		認証コード, 確認コード, トークン, 비밀번호, 암호, 패스워드, 인증 코드, 인증번호`)
	// aboutBefore comes before a secret's name when the line reports on it, or asks for something else about it.
	aboutBefore = terms(`length, path to, path of, number of, how many, how long, name of, minimum, maximum, containing, location, where, which,
		generated, generating, checking, updating, changing, setting, resetting, reading, loading, fetching, saving, storing, hashing, using,
		refreshing, validating, testing, creating, found, error, warning, failed, username, user name, should, do you, would you, forgot*,
		longitud, longueur, länge, lunghezza, comprimento, tamanho, длина, ruta, chemin, pfad, fichier, archivo, arquivo, файл*, cambiando, changement`)
	// aboutAfter does the same straight after the name.
	aboutAfter = terms(`length, file*, path, hint, polic*, expir*, name, id, type, method, mode, store, manager, age, lifetime, ttl, url, endpoint, label,
		strength, complexity, requirement*, rules, history, authentication, prompt, reset, recovery email, server, database, backend, provider, change*, updated, is, was, has, must, count, limit, size, usage,
		scope*, command, option*, setting*, hash*, encryption, attempts, retries, warning, inactive, länge, datei, richtlinie, hinweis,
		长度, 長度, 文件, 提示, 策略, 已, 名, の長さ, ファイル, のヒント, 길이, 파일, 힌트`)
	// aside is text that qualifies a question: brackets, quotes, paths, addresses.
	aside = re(`\([^()]*\)|\[[^\[\]]*\]|(?:^|\s)'[^']*'|"[^"]*"|\S*/\S*[./]\S*[^\s:]|\S+@[^\s']*[^\s:']`)
	// masked is what stands in for typed characters, or says that they won't show.
	masked      = re(`(?i)\s*(?:[*•●∙▪_]+|\[(?:input is )?hidden\]|\((?:press tab for )?no echo\)|🔑|🔒)$`)
	hiddenAside = terms(`hidden, not be echoed, not echoed, not be shown, not be displayed, not be visible, no echo`)
	// onceMore asks for the same again, without naming it.
	onceMore     = re(`(?i)^(?:repeat|re-?type|re-?enter|confirm|verify|again|enter (?:it )?again)(?: it| again| for \w+| to \w+)? ?\S$`)
	secretOpener = terms(`what, enter, type, please, your, new`)
)

// secretQuestion returns the question if a line asks for a secret and nothing readable has been typed.
func secretQuestion(text string) (string, bool) {
	if endsIn(text, "*•●∙▪_])🔑🔒") {
		if at := masked().FindStringIndex(text); at != nil {
			text = text[:at[0]]
		}
	}
	lower := strings.ToLower(text)
	switch {
	case endsIn(text, "?？"):
		// "Save the password?" wants a yes.
		lower = strings.TrimLeft(lower, "?¿ ")
		if !secretOpener.starts(lower) && !secretWords.starts(lower) {
			return "", false
		}
	case endsIn(text, askingMarks+">"):
		if startsIn(text, "<#!") || strings.HasSuffix(text, `":`) && startsIn(text, `"{`) { // markup, comments, JSON
			return "", false
		}
	case strings.HasPrefix(text, "? "): // prompt libraries need no closing mark
	case !imperative.starts(lower) || endsIn(text, ".!") || strings.ContainsAny(text, ":："):
		return "", false
	}
	return text, namesSecret(lower)
}

// namesSecret reports whether a lower-case label has a secret as its subject.
func namesSecret(label string) bool {
	if !secretWords.in(label) && !hiddenAside.in(label) {
		return false
	}
	plain := aside().ReplaceAllString(label, " ")
	start, end := secretWords.find(plain)
	if start < 0 {
		return hiddenAside.in(label) && strings.Contains(label, "(")
	}
	before, rest := plain[:start], strings.TrimLeft(plain[end:], " -_")
	if word := plain[start:end]; word == "pass" && hasLetter(before+rest) || word == "pin" && strings.Contains(label, "gpio") {
		return false // passes of a disk check, pins of a board
	}
	if i := strings.LastIndex(before, ". "); i >= 0 { // "Login failed. Password:"
		before = before[i:]
	}
	if subject, _, ok := strings.Cut(before, " for "); ok && userName.in(subject) { // "Account for the password store"
		return false
	}
	if _, next := secretWords.find(rest); secretWords.starts(rest) { // "secret token name"
		rest = strings.TrimLeft(rest[next:], " -_")
	}
	return !aboutBefore.in(before) && !aboutAfter.starts(rest)
}

// secret recognises a request for a secret at the cursor.
func (v *view) secret() (Verdict, bool) {
	text := v.text
	// "(or press Control-D to continue):" only closes the sentence above it.
	if startsIn(text, "(") && strings.HasSuffix(text, "):") && strings.Count(text, "(") == 1 {
		text = v.justAbove() + " " + text
	}
	question, ok := secretQuestion(text)
	if !ok && endsIn(text, askingMarks) && onceMore.matches(text) {
		_, ok = secretQuestion(v.justAbove())
		question = text
	}
	// The cursor of a prompt is at its end, or on a blank field.
	if !ok || hasLetter(v.after) && !masked.matches(v.after) {
		return Verdict{}, false
	}
	// An indented lower-case key under another is a configuration file that is being printed.
	if v.indented() && text == strings.ToLower(text) && !strings.Contains(text, " ") && strings.Contains(v.justAbove(), ":") {
		return Verdict{}, false
	}
	return Verdict{State: PasswordPrompt, Prompt: question, Confidence: Likely}, true
}

// labelsSecret reports whether the title of a text field names a secret.
func labelsSecret(title string) bool {
	if !endsIn(title, askingMarks) {
		title = strings.TrimRight(title, ".") + ":"
	}
	_, ok := secretQuestion(title)
	return ok
}

// MentionsSecret reports whether a line that may be unfinished could turn out to ask for a secret.
func MentionsSecret(text string) bool { return secretWords.in(strings.ToLower(text)) }
