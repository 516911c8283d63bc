package regex

import (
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

	unicodeWord = sync.OnceValue(func() Set {
		return union(alphabetic(), tables(unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control))
	})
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
	if f&unicodeClasses != 0 {
		if s, found := unicodePOSIX(strings.ToUpper(name), folded); found {
			return s, true
		}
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
	continuing := union(ignorable, tables(unicode.Pc, unicode.Nd, unicode.Mc, unicode.Mn))
	switch name {
	case "LowerCase", "UpperCase", "TitleCase", "Alphabetic", "Ideographic", "Digit", "Letter":
		return binaryProperty(strings.ToUpper(name), folded)
	case "Defined":
		return binaryProperty("ASSIGNED", folded)
	case "LetterOrDigit":
		return category("LD", folded)
	case "SpaceChar":
		return tables(unicode.Z), true
	case "Whitespace":
		return union(tables(unicode.Z), ranges("\t\r\x1c\x1f")).minus(ranges("\u00a0\u00a0\u2007\u2007\u202f\u202f")), true
	case "ISOControl":
		return tables(unicode.Cc), true
	case "IdentifierIgnorable":
		return ignorable, true
	case "JavaIdentifierStart":
		return tables(unicode.L, unicode.Nl, unicode.Sc, unicode.Pc), true
	case "JavaIdentifierPart":
		return union(continuing, tables(unicode.L, unicode.Nl, unicode.Sc)), true
	case "UnicodeIdentifierStart":
		return tables(unicode.L, unicode.Nl, unicode.Other_ID_Start), true
	case "UnicodeIdentifierPart":
		return union(continuing, tables(unicode.L, unicode.Nl, unicode.Other_ID_Start, unicode.Other_ID_Continue)), true
	}
	return nil, false
}

func alphabetic() Set { return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic) }

func binaryProperty(name string, folded bool) (Set, bool) {
	switch name {
	case "LOWERCASE", "UPPERCASE", "TITLECASE":
		switch {
		case folded:
			return tables(unicode.Ll, unicode.Other_Lowercase, unicode.Lu, unicode.Other_Uppercase, unicode.Lt), true
		case name == "LOWERCASE":
			return tables(unicode.Ll, unicode.Other_Lowercase), true
		case name == "UPPERCASE":
			return tables(unicode.Lu, unicode.Other_Uppercase), true
		}
		return tables(unicode.Lt), true
	case "ALPHABETIC":
		return alphabetic(), true
	case "ASSIGNED":
		return tables(unicode.Cn).negate(), true
	case "CONTROL":
		return tables(unicode.Cc), true
	case "HEXDIGIT", "HEX_DIGIT":
		return tables(unicode.Nd, unicode.Hex_Digit), true
	case "IDEOGRAPHIC":
		return tables(unicode.Ideographic), true
	case "JOINCONTROL", "JOIN_CONTROL":
		return tables(unicode.Join_Control), true
	case "LETTER":
		return tables(unicode.L), true
	case "NONCHARACTERCODEPOINT", "NONCHARACTER_CODE_POINT":
		return tables(unicode.Noncharacter_Code_Point), true
	case "PUNCTUATION":
		return tables(unicode.P), true
	case "WHITESPACE", "WHITE_SPACE":
		return tables(unicode.White_Space), true
	case "WORD":
		return unicodeWord(), true
	}
	return unicodePOSIX(name, folded)
}

var posixSynonyms = map[string]string{
	"ALPHA": "ALPHABETIC", "LOWER": "LOWERCASE", "UPPER": "UPPERCASE", "SPACE": "WHITESPACE",
	"PUNCT": "PUNCTUATION", "XDIGIT": "HEXDIGIT", "CNTRL": "CONTROL",
}

// unicodePOSIX returns what a POSIX class means under (?U).
func unicodePOSIX(name string, folded bool) (Set, bool) {
	switch name {
	case "ALNUM":
		return union(alphabetic(), tables(unicode.Nd)), true
	case "DIGIT":
		return tables(unicode.Nd), true
	case "BLANK":
		return union(tables(unicode.Zs), ranges("\t\t")), true
	case "GRAPH":
		return tables(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).negate(), true
	case "PRINT":
		return tables(unicode.Zl, unicode.Zp, unicode.Cc, unicode.Cs, unicode.Cn).negate(), true
	}
	if synonym, found := posixSynonyms[name]; found {
		return binaryProperty(synonym, folded)
	}
	return nil, false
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
