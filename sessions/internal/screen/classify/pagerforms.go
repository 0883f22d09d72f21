package classify

// moreWord says that output is held back.
const moreWord = `(?:(?:more|mehr|plus|mais|ancora)\b|más|далее|更多|続ける|続き)`

// markers are whole lines by which a pager that ends with its output says that there is more. They match lower case.
var markers = forms{
	{
		name: "more between dashes", example: "---(more 45%)---",
		reason: "The closing dashes set it off from an item of a list or an option in a help text.",
		shape:  re(`^[<(\[]?-+ ?[(\[]? ?` + moreWord + `(?:[ :.]*(?:\d+%|\([^()]*\)|\[[^\[\]]*\]))?[ .]*[)\]]? ?-+[>)\]]?(?: ?\([^()]*\)| ?\[[^\[\]]*\]| or \(q\)uit)?$`),
	},
	{
		name: "more in brackets", example: "<more>",
		reason: "Output would have other words around it.",
		shape:  re(`^(?:[<(\[]more[>)\]]|more(?:\.\.\.| \(\d+%\)))$`),
	},
	{
		name: "keys between dashes", example: "-- [Q quit|D dump|down]",
		reason: "The line is closed, as an option in a help text is not.",
		shape:  re(`^--.*(?:\bfor more\b|\bq\b.*\bquit\b).*(?:--|\])$`),
	},
	{
		name: "key to quit in brackets", example: "Next page (q to quit)",
		reason: "Only what holds something back offers it last on an open line.",
		shape:  re(`^[^:?]*\(q to quit\)$`),
	},
	{
		name: "page and percentage", example: "第 1/3 頁 ( 33%)",
		reason: "Bulletin boards count pages.",
		shape:  re(`第 ?\d+(?:/\d+)? ?[頁页].*\d+%`),
	},
}

// lessPrompts are those of a pager that stays at its end. They hold even where nothing is highlighted.
var lessPrompts = forms{
	{
		name: "end mark", example: "(END)",
		reason: "It is in capitals, and alone or after a name or a position.",
		shape:  re(`^(?:\S+ )?(?:lines \d+-\d+\S* )?\(END\)(?: - Next: .*)?$`),
	},
	{
		name: "range of lines", example: "lines 1-23 ",
		reason: "With nothing before it, it is no part of a sentence.",
		shape:  re(`^lines \d+-\d+(?:/\d+)?(?: \d+%)?$`),
	},
	{
		name: "manual and line", example: "Manual page ls(1) line 1",
		reason: "man has its pager show the title and the position.",
		shape:  re(`^Manual page \S+ line \d+`),
	},
}

// commandLines are a pager's or an editor's last row while the user types there.
var commandLines = forms{
	{
		name: "command key", example: "\u001b[?1049h\u001b[?1h\u001b[24H/password:",
		reason: "The key that opened the line stays in its first column, perhaps after a modifier.",
		shape:  re(`^(?:(?:[A-Z][a-z]+-[a-zA-Z]+ )*&?[/?]|[&!]|:[^:]| :)`),
	},
	{
		name: "search label", example: "\u001b[?1049h\u001b[24HI-search: password:",
		reason: "What follows the label is the text that is looked for.",
		shape:  re(`(?i)^(?:\(?[\w -]{0,20}\b(?:search|find|filter|replace|examine)\b[^:]*: |\((?:search|jump|goto) \w+\) )`),
	},
}
