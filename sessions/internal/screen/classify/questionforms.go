package classify

const (
	yesWord = `(?:y|yes|j|ja|o|oui|s|si|sí|sì|sim|t|tak|d|da|e|evet|a|ano|k|д|да|是|はい|예)`
	noWord  = `(?:n|no|nein|nee|nej|non|não|nao|nie|ne|h|hayır|e|н|нет|否|いいえ|아니오)`
	// answerEnd is what may follow the choices: other choices, a default, marks, and a half-typed answer.
	answerEnd = `(?:[/,| ][^\])]*\]?)?[\])>}]*[\s:：?？.›»>]*(?:[\[(][^\])]*[\])][\s:：?？]*)?(?:y|n|yes|no|[‣›·] \w+)?$`
)

// yesNo are the ways to offer yes and no. They match lower case.
var yesNo = forms{
	{
		name: "pair", example: "Go on? [y/N] ",
		reason: "Both answers are named, in either order.",
		shape:  re(`(?:^|[^\pL/])(?:` + yesWord + `[\])'"]?(?: ?[/|,] ?| or )[\[('"]?` + noWord + `|no?/y(?:es)?)` + answerEnd),
	},
	{
		name: "default alone", example: "Proceed with reload? [confirm]",
		reason: "The brackets hold the answer that Enter gives, or all the letters.",
		shape:  re(`(?:[\[(<](?:confirm|y|n|yes|no|[ny]{2}[a-z]{1,4})[\])>])[\s:?]*$`),
	},
	{
		name: "keys inside the words", example: "replace a? [y]es, [n]o, [A]ll: ",
		reason: "Each answer has its key marked.",
		shape:  re(`[\[(]y[\])] ?(?:es|yes).*[\[(]n[\])] ?(?:o|no)\b.*[:?]$`),
	},
	{
		name: "word to type out", example: "Type 'yes' to go on: ",
		reason: "A dangerous step wants more than one key.",
		shape:  re(`(?:type|enter|answer) (?:uppercase )?['"]?y(?:es)?\b.*[:?]$`),
	},
	{
		name: "letters", example: "Stage this hunk [y,q,a,d]? ",
		reason: "One of the one-letter answers is y.",
		shape:  re(`[\[(]y(?:[,/]\S)+[\])](?:.*[` + askingMarks + `\])])?$`),
	},
}

// reportLines end in a colon, but are output that has paused. They match the line with its spaces.
var reportLines = forms{
	{
		name: "comment or table row", example: "| Serial: ",
		reason: "No question starts with such a sign.",
		shape:  re(`^\s*(?:[#!;] |\|)`),
	},
	{
		name: "colon inside a value", example: "address 2001:db8:",
		reason: "Times, addresses and records have colons with no space after them.",
		shape:  re(`(?:[^\s:]:\S*|\S*\d[.:/-]\d+|\s\S?[\da-f]*\d[\da-f]+|: .*\S):$`),
	},
	{
		name: "field in a column", example: "Model     :",
		reason: "A report pads its labels, and would go on with a space and the value.",
		shape:  re(`(?:^\s.*|  .*):$|:\s{3,}$`),
	},
}
