package sqlscan

import (
	"fmt"
	"regexp"
	"strings"

	"km/km/dialect"
)

var (
	pasteInText  = regexp.MustCompile(`#([\pL_][\pL\pN_]*|\{[\pL_][\pL\pN_]*\})`)
	bracedPaste  = regexp.MustCompile(`^#\{[\pL_][\pL\pN_]*\}`)
	numberOrName = regexp.MustCompile(`^(-?[0-9]+(\.[0-9]+)?|[\pL_][\pL\pN_]*)$`)
	isQuoted     = map[TokenKind]bool{String: true, RawString: true, QuotedName: true}
)

func pastedName(paste string) string { return strings.Trim(paste, "#{}") }

// Pastes lists the names after # in the tokens, those inside strings and quoted names too.
func Pastes(tokens []Token) []string {
	var names []string
	for _, t := range tokens {
		if t.Kind == Paste {
			names = append(names, t.Name())
		} else if isQuoted[t.Kind] && strings.Contains(t.Text, "#") {
			for _, match := range pasteInText.FindAllString(t.Text, -1) {
				names = append(names, pastedName(match))
			}
		}
	}
	return names
}

// PasteValues returns the SQL with each #NAME that lookup knows replaced, so
// that the value stays a value: escaped inside a string literal, and anywhere
// else only if it is a number or a plain name.
func PasteValues(tokens []Token, lookup func(name string) (string, bool)) (string, error) {
	var sql strings.Builder
	var err error
	for _, t := range tokens {
		if t.Kind != Paste && !isQuoted[t.Kind] {
			sql.WriteString(t.Text)
			continue
		}
		sql.WriteString(pasteInText.ReplaceAllStringFunc(t.Text, func(match string) string {
			switch value, known := lookup(pastedName(match)); {
			case !known:
				return match
			case t.Kind == String && !strings.Contains(value, "\x00"):
				return strings.ReplaceAll(value, "'", "''")
			case !numberOrName.MatchString(value):
				err = fmt.Errorf("%s is %q, which is neither a number nor a plain name; bind it as :%s, or paste it inside '…'",
					match, value, pastedName(match))
				return match
			case t.Kind != QuotedName && value[0] == '-':
				return "(" + value + ")" // after a minus it would start a comment
			default:
				return value
			}
		}))
	}
	return sql.String(), err
}

// PasteInto is PasteValues for SQL that is not scanned yet.
func PasteInto(d dialect.Dialect, sql string, lookup func(name string) (string, bool)) (string, error) {
	tokens, err := Scan(d, sql)
	if err != nil {
		return "", err
	}
	return PasteValues(tokens, lookup)
}
