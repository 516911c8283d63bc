package regex

import (
	"cmp"
	_ "embed" // for the lists of names
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var (
	lineFeed        = ranges("\n\n")
	lineEnds        = ranges("\n\n\r\r\u0085\u0085\u2028\u2029")
	asciiSpace      = ranges("\t\r  ")
	asciiWord       = ranges("09AZ__az")
	verticalSpace   = ranges("\n\r\u0085\u0085\u2028\u2029")
	horizontalSpace = ranges("\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000")

	unicodeWord = sync.OnceValue(func() Set { return tables(binaryProperties["WORD"]...) })
)

var posixClasses = map[string]string{
	"ASCII": "\x00\x7f", "Alnum": "09AZaz", "Alpha": "AZaz", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f",
	"Digit": "09", "Graph": "!~", "Lower": "az", "Print": " ~", "Punct": "!/:@[`{~", "Space": "\t\r  ",
	"Upper": "AZ", "XDigit": "09AFaf", "L1": "\x00\u00ff", "all": "\x00\U0010ffff",
}

var (
	// A line for each of Unicode's blocks: its first and last characters, then its names.
	//go:embed blocks.txt
	blocks string

	// A line for each script: its ISO 15924 code, then its name.
	//go:embed scripts.txt
	scriptCodes string
)

// property returns the characters of \p{name}.
func property(name string, f flags) (Set, bool) {
	folded := f&ignoreCase != 0
	if key, value, found := strings.Cut(name, "="); found {
		switch strings.ToLower(key) {
		case "sc", "script":
			return script(value)
		case "blk", "block":
			return block(value)
		case "gc", "general_category":
			return category(value, folded)
		}
		return nil, false
	}
	if rest, found := strings.CutPrefix(name, "In"); found {
		return block(rest)
	}
	if rest, found := strings.CutPrefix(name, "Is"); found {
		if s, found := binaryProperty(strings.ToUpper(rest), folded); found {
			return s, true
		}
		if s, found := category(rest, folded); found {
			return s, true
		}
		return script(rest)
	}
	if posix := unicodePOSIX[strings.ToUpper(name)]; posix != "" && f&unicodeClasses != 0 {
		return binaryProperty(posix, folded)
	}
	return category(name, folded)
}

func category(name string, folded bool) (Set, bool) {
	switch {
	case folded && (name == "Lu" || name == "Ll" || name == "Lt"):
		name = "LC"
	case folded && (name == "Lower" || name == "Upper"):
		name = "Alpha"
	case name == "LD":
		return tables(unicode.L, unicode.Nd), true
	}
	if table := unicode.Categories[name]; table != nil {
		return tables(table), true
	}
	if pairs, found := posixClasses[name]; found {
		return ranges(pairs), true
	}
	if method, found := strings.CutPrefix(name, "java"); found {
		return characterMethod(method, folded)
	}
	return nil, false
}

// characterMethod returns what one of the is... methods of Java's Character accepts.
func characterMethod(name string, folded bool) (Set, bool) {
	ignorable := union(ranges("\x00\x08\x0e\x1b\x7f\u009f"), tables(unicode.Cf))
	continuing := union(ignorable, tables(unicode.L, unicode.Nl, unicode.Pc, unicode.Nd, unicode.Mc, unicode.Mn))
	switch name {
	case "LowerCase", "UpperCase", "TitleCase", "Alphabetic", "Ideographic", "Digit", "Letter":
		return binaryProperty(strings.ToUpper(name), folded)
	case "Whitespace":
		return union(tables(unicode.Z), ranges("\t\r\x1c\x1f")).minus(ranges("\u00a0\u00a0\u2007\u2007\u202f\u202f")), true
	case "IdentifierIgnorable":
		return ignorable, true
	case "JavaIdentifierPart":
		return union(continuing, tables(unicode.Sc)), true
	case "UnicodeIdentifierPart":
		return union(continuing, tables(unicode.Other_ID_Start, unicode.Other_ID_Continue)), true
	}
	list, found := characterMethods[name]
	return tables(list...), found
}

// characterMethods are those that accept whole tables.
var characterMethods = map[string][]*unicode.RangeTable{
	"Defined":                binaryProperties["ASSIGNED"],
	"ISOControl":             {unicode.Cc},
	"JavaIdentifierStart":    {unicode.L, unicode.Nl, unicode.Sc, unicode.Pc},
	"LetterOrDigit":          {unicode.L, unicode.Nd},
	"SpaceChar":              {unicode.Z},
	"UnicodeIdentifierStart": {unicode.L, unicode.Nl, unicode.Other_ID_Start},
}

// binaryProperties are what \p{IsName} may name. The POSIX classes are among them.
var binaryProperties = map[string][]*unicode.RangeTable{
	"ALNUM":                 {unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Nd},
	"ALPHABETIC":            {unicode.L, unicode.Nl, unicode.Other_Alphabetic},
	"ASSIGNED":              {unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Z, unicode.Cc, unicode.Cf, unicode.Co, unicode.Cs},
	"BLANK":                 {unicode.Zs, {R16: []unicode.Range16{{Lo: '\t', Hi: '\t', Stride: 1}}}},
	"CONTROL":               {unicode.Cc},
	"DIGIT":                 {unicode.Nd},
	"GRAPH":                 {unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co},
	"HEXDIGIT":              {unicode.Nd, unicode.Hex_Digit},
	"IDEOGRAPHIC":           {unicode.Ideographic},
	"JOINCONTROL":           {unicode.Join_Control},
	"LETTER":                {unicode.L},
	"LOWERCASE":             {unicode.Ll, unicode.Other_Lowercase},
	"NONCHARACTERCODEPOINT": {unicode.Noncharacter_Code_Point},
	"PRINT":                 {unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co, unicode.Zs},
	"PUNCTUATION":           {unicode.P},
	"TITLECASE":             {unicode.Lt},
	"UPPERCASE":             {unicode.Lu, unicode.Other_Uppercase},
	"WHITESPACE":            {unicode.White_Space},
	"WORD":                  {unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control},
}

// unicodePOSIX gives the property that each POSIX class means under (?U).
var unicodePOSIX = map[string]string{
	"ALNUM": "ALNUM", "ALPHA": "ALPHABETIC", "BLANK": "BLANK", "CNTRL": "CONTROL", "DIGIT": "DIGIT", "GRAPH": "GRAPH",
	"LOWER": "LOWERCASE", "PRINT": "PRINT", "PUNCT": "PUNCTUATION", "SPACE": "WHITESPACE", "UPPER": "UPPERCASE", "XDIGIT": "HEXDIGIT",
}

func binaryProperty(name string, folded bool) (Set, bool) {
	name = cmp.Or(unicodePOSIX[name], name)
	switch name {
	case "HEX_DIGIT", "JOIN_CONTROL", "NONCHARACTER_CODE_POINT", "WHITE_SPACE":
		name = strings.ReplaceAll(name, "_", "")
	case "LOWERCASE", "UPPERCASE", "TITLECASE":
		if folded {
			return tables(unicode.Ll, unicode.Other_Lowercase, unicode.Lu, unicode.Other_Uppercase, unicode.Lt), true
		}
	}
	list, found := binaryProperties[name]
	return tables(list...), found
}

func script(name string) (Set, bool) {
	for line := range strings.Lines(scriptCodes) {
		if fields := strings.Fields(line); strings.EqualFold(fields[0], name) {
			name = fields[1]
		}
	}
	if strings.EqualFold(name, "Unknown") {
		return tables(unicode.Cn, unicode.Co, unicode.Cs), true
	}
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return tables(table), true
		}
	}
	return nil, false
}

func block(name string) (Set, bool) {
	name = strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToUpper(name))
	for line := range strings.Lines(blocks) {
		if fields := strings.Fields(line); slices.Contains(fields[2:], name) {
			lo, _ := strconv.ParseInt(fields[0], 16, 32)
			hi, _ := strconv.ParseInt(fields[1], 16, 32)
			return Set{{rune(lo), rune(hi)}}, true
		}
	}
	return nil, false
}
