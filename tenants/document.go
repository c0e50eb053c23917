package tenants

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize = 256 << 10
	// The parser's memory grows with the square of the nesting, and a real file nests five deep.
	maxBrackets = 20
	maxIndent   = 200
)

// document returns the root of the file's one YAML document, or reports why there is none.
func (f *file) document(data []byte) ast.Node {
	if len(data) > maxFileSize {
		f.reportLine(0, "is over the limit of %d KB for a tenant's file", maxFileSize>>10)
		return nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		f.reportLine(0, "is not UTF-8 text: save it as UTF-8")
		return nil
	}
	tokens := lexer.Tokenize(strings.NewReplacer("\r\n", "\n", "\u00a0", " ").Replace(string(data)))
	if !f.checkTokens(tokens) {
		return nil
	}
	// Duplicate keys are reported later, with the file's other problems.
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		line, message := 0, err.Error()
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			line, message = syntax.GetToken().Position.Line, syntax.GetMessage() // without the source, which may hold a secret
		}
		f.reportLine(line, "not valid YAML (%s): indent with spaces, close every bracket, and quote text that contains : # or {", message)
		return nil
	}
	return f.onlyDocument(parsed)
}

func (f *file) checkTokens(tokens token.Tokens) bool {
	brackets := 0
	for _, t := range tokens {
		tooDeep := false
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
			tooDeep = brackets > maxBrackets
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			tooDeep = t.Position.Column > maxIndent
		case token.TagType:
			f.reportLine(t.Position.Line, "YAML reads a value that starts with ! as a tag: put the value in quotes")
			return false
		default:
		}
		if tooDeep {
			f.reportLine(t.Position.Line, "nested far deeper than any setting: remove the extra brackets or dashes")
			return false
		}
	}
	return true
}

func (f *file) onlyDocument(parsed *ast.File) (root ast.Node) {
	for _, doc := range parsed.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			f.reportLine(lineOf(doc.Body), "a second YAML document: give each tenant a file of its own")
			return nil
		}
		root = doc.Body
	}
	if root == nil {
		f.reportLine(1, `the file is empty: it needs at least the lines "id: acme" and "mode: sandbox"`)
		return nil
	}
	ast.Walk(&aliasLinker{file: f, anchors: map[string]ast.Node{}}, root)
	return root
}

// aliasLinker ties each alias to the latest anchor of its name.
type aliasLinker struct {
	file    *file
	anchors map[string]ast.Node
}

func (l *aliasLinker) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.AnchorNode:
		l.anchors[n.Name.GetToken().Value] = n.Value
	case *ast.AliasNode:
		l.file.aliases[n] = l.anchors[n.Value.GetToken().Value]
	}
	return l
}

// resolve looks through an anchor or alias. It returns nil for an alias with no anchor.
func (f *file) resolve(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.AnchorNode:
		return n.Value
	case *ast.AliasNode:
		return f.aliases[n]
	}
	return node
}

func lineOf(node ast.Node) int { return max(1, node.GetToken().Position.Line) }
