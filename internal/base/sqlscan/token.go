// Package sqlscan splits SQL into tokens and tells what kind of statement they
// form. It knows each database's strings, comments and quoted names, and no
// more grammar than km needs.
package sqlscan

import (
	"fmt"
	"slices"
	"strings"

	"km/km/dialect"
)

// TokenKind is the lexical class of a token.
type TokenKind uint8

// The classes of token.
const (
	Space   TokenKind = iota
	Comment           // hints too
	Word
	QuotedName
	Number
	String    // 'text', with quotes doubled inside
	RawString // q'[text]', $tag$text$tag$ or E'text', which have other rules
	Bind      // :NAME or :"Name"
	Paste     // #NAME or #{NAME}
	Symbol
)

// Token is a piece of SQL. A statement's tokens, joined, are its text.
type Token struct {
	Kind TokenKind
	Text string
}

// Is reports whether the token is this keyword, in any case, or this symbol.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

// IsName reports whether the token can name something.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// IsCode reports whether the token is neither white space nor a comment.
func (t Token) IsCode() bool { return t.Kind > Comment }

// Name returns a name, bind or paste without its sigil and quotes.
func (t Token) Name() string {
	text := t.Text
	switch t.Kind {
	case Paste:
		return pastedName(text)
	case Bind:
		text = text[1:]
	}
	if t.Kind == QuotedName || t.Kind == Bind && text[0] == '"' {
		quote := text[len(text)-1:]
		return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
	}
	return text
}

// Join returns the text of the tokens.
func Join(tokens []Token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(t.Text)
	}
	return text.String()
}

// NeverClosed ends the message of Scan's error.
const NeverClosed = "is never closed"

// Scan splits SQL into tokens. It fails on a string, name or comment that never ends.
func Scan(d dialect.Dialect, sql string) ([]Token, error) {
	return appendTokens(make([]Token, 0, len(sql)/2+4), d, sql)
}

// Buffer holds the tokens of many statements, so that their memory can be used again.
type Buffer struct{ tokens []Token }

// Scan is the function of that name. Its tokens are valid until Reset.
func (b *Buffer) Scan(d dialect.Dialect, sql string) ([]Token, error) {
	start := len(b.tokens)
	all, err := appendTokens(b.tokens, d, sql)
	if err != nil {
		return nil, err
	}
	b.tokens = all
	return slices.Clip(all[start:]), nil
}

// Reset gives up all tokens.
func (b *Buffer) Reset() { b.tokens = b.tokens[:0] }

func appendTokens(tokens []Token, d dialect.Dialect, sql string) ([]Token, error) {
	s := scanner{dialect: d}
	for rest := sql; rest != ""; {
		kind, size := s.next(rest)
		if size < 0 {
			opening, _, _ := strings.Cut(rest, "\n")
			return nil, fmt.Errorf("%.30s %s", opening, NeverClosed)
		}
		tokens = append(tokens, Token{kind, rest[:size]})
		rest = rest[size:]
	}
	return tokens, nil
}

type scanner struct {
	dialect    dialect.Dialect
	subscripts int // open [ of PostgreSQL, inside which a colon marks a slice
	previous   byte
}

// next returns the first token's kind and size, or a negative size for one that never ends.
func (s *scanner) next(sql string) (kind TokenKind, size int) {
	switch c := sql[0]; {
	case isSpace(c):
		kind, size = Space, span(sql, isSpace)
	case isLetter(c):
		kind, size = s.word(sql)
	case isDigit(c), c == '.' && len(sql) > 1 && isDigit(sql[1]):
		kind, size = Number, numberSize(sql)
	default:
		kind, size = s.punctuation(sql)
	}
	if size > 0 {
		s.previous = sql[size-1]
	}
	return kind, size
}

func (s *scanner) word(sql string) (TokenKind, int) {
	size := s.nameSize(sql)
	if size > 2 || size == len(sql) || sql[size] != '\'' {
		return Word, size
	}
	switch prefix := strings.ToLower(sql[:size]); {
	case s.dialect == dialect.Oracle && (prefix == "q" || prefix == "nq") && size+1 < len(sql):
		closer := sql[size+1]
		if i := strings.IndexByte("[({<", closer); i >= 0 {
			closer = "])}>"[i]
		}
		return RawString, through(sql, size+2, string([]byte{closer, '\''}))
	case s.dialect == dialect.Postgres && prefix == "e":
		return RawString, quotedSize(sql, size, true)
	}
	return Word, size
}

func (s *scanner) punctuation(sql string) (TokenKind, int) {
	switch c := sql[0]; {
	case c == '\'':
		return String, quotedSize(sql, 0, false)
	case c == '"', c == '`' && s.dialect == dialect.SQLite:
		return QuotedName, quotedSize(sql, 0, false)
	case c == '[' && s.dialect == dialect.SQLite:
		return QuotedName, through(sql, 1, "]")
	case c == '[':
		s.subscripts++
	case c == ']':
		s.subscripts = max(0, s.subscripts-1)
	case strings.HasPrefix(sql, "--"):
		return Comment, span(sql, func(c byte) bool { return c != '\n' && (c != '\r' || s.dialect != dialect.Postgres) })
	case strings.HasPrefix(sql, "/*"):
		return Comment, s.commentSize(sql)
	case strings.HasPrefix(sql, "::"):
		return Symbol, 2
	case c == ':' && len(sql) > 1 && (s.subscripts == 0 || !endsOperand(s.previous)):
		if sql[1] == '"' {
			return Bind, quotedSize(sql, 1, false)
		}
		if isLetter(sql[1]) {
			return Bind, 1 + s.nameSize(sql[1:])
		}
	case c == '#' && bracedPaste.MatchString(sql):
		return Paste, strings.IndexByte(sql, '}') + 1
	case c == '#' && len(sql) > 1 && isLetter(sql[1]):
		return Paste, 1 + span(sql[1:], IsNameByte)
	case c == '$' && s.dialect == dialect.Postgres:
		if end := 1 + span(sql[1:], IsNameByte); end < len(sql) && sql[end] == '$' && !isDigit(sql[1]) {
			return RawString, through(sql, end+1, sql[:end+1])
		}
	}
	return Symbol, 1
}

func (s *scanner) nameSize(sql string) int {
	i := 0
	for i < len(sql) && (IsNameByte(sql[i]) || sql[i] == '$' || sql[i] == '#' && s.dialect == dialect.Oracle && !bracedPaste.MatchString(sql[i:])) {
		i++
	}
	return i
}

// commentSize measures a block comment. Only PostgreSQL's nest.
func (s *scanner) commentSize(sql string) int {
	if s.dialect != dialect.Postgres {
		return through(sql, 2, "*/")
	}
	for i, depth := 0, 0; i+1 < len(sql); i++ {
		switch sql[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func quotedSize(sql string, opening int, backslashes bool) int {
	quote := sql[opening]
	for i := opening + 1; i < len(sql); i++ {
		switch {
		case sql[i] == '\\' && backslashes, sql[i] == quote && i+1 < len(sql) && sql[i+1] == quote:
			i++
		case sql[i] == quote:
			return i + 1
		}
	}
	return -1
}

func numberSize(sql string) int {
	size := span(sql, func(c byte) bool { return isDigit(c) || c == '.' })
	if size+1 < len(sql) && sql[size]|0x20 == 'e' {
		start := size + 1
		if sql[start] == '-' || sql[start] == '+' {
			start++
		}
		if digits := span(sql[start:], isDigit); digits > 0 {
			return start + digits
		}
	}
	return size
}

func through(sql string, from int, closer string) int {
	if i := strings.Index(sql[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return -1
}

func span(text string, belongs func(byte) bool) int {
	for i := range len(text) {
		if !belongs(text[i]) {
			return i
		}
	}
	return len(text)
}

func endsOperand(c byte) bool { return IsNameByte(c) || strings.IndexByte(`)]'"$`, c) >= 0 }

func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 || c == '_' || c >= 0x80 }

// IsNameByte reports whether c can be part of a variable's name.
func IsNameByte(c byte) bool { return isLetter(c) || isDigit(c) }
