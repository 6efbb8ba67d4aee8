package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Bounds on a file. The longest valid one, 1,000 routes with every key, is
// well inside each.
const (
	maxFileBytes = 1 << 20
	maxDepth     = 16
	maxKeys      = 64      // in one mapping; the YAML library compares each pair
	maxValues    = 100_000 // with aliases expanded
	maxTextBytes = 4 * maxFileBytes
)

var (
	errTooLarge = fmt.Errorf("is larger than %d MiB", maxFileBytes>>20)

	// YAML reads 010 as 8 and 1.000 as 1, and JSON has no infinity. Kept as text,
	// such a value is refused under its key's name.
	doubtfulNumber = regexp.MustCompile(`(?i)^[-+]?(0[\d_]+|[1-9]\d{0,2}\.000|\.inf|\.nan)$`)
	// nameKeys hold names, even those that look like a number or a date.
	nameKeys = []string{KeyAccount, KeyMember, "provider", "model"}
)

func readYAMLFile(path string) (*yaml.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	root, err := readYAML(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return root, nil
}

// readYAML parses one YAML or JSON document. An empty one gives the zero node.
func readYAML(r io.Reader) (*yaml.Node, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	root := new(yaml.Node)
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		document := new(yaml.Node)
		switch err := decoder.Decode(document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err)
		case document.Content[0].ShortTag() == "!!null":
		case root.IsZero():
			root = document
		default:
			return nil, fmt.Errorf("line %d: a second document starts here; join the two", document.Line)
		}
	}
}

func syntaxError(err error) error {
	message := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
	message = strings.TrimPrefix(message, "unmarshal errors: ")
	hint := ""
	switch {
	case strings.Contains(message, "unknown anchor"), strings.Contains(message, "alphabetic or numeric"):
		hint = `; a value that starts with * needs quotes, as in "*:free"`
	case strings.Contains(message, "cannot start any token"):
		hint = "; look for a tab in the indentation, a ``` line, or an unquoted value that starts with @ or %"
	case strings.Contains(message, "mapping values are not allowed"):
		hint = "; look for wrong indentation, or a comment that does not start with #"
	}
	return hideURLs(fmt.Errorf("not valid YAML or JSON: %.200s%s", message, hint))
}

// plainValue turns a document into the values that JSON has.
func plainValue(root *yaml.Node) (any, error) {
	if err := new(survey).visit(root, 0); err != nil {
		return nil, err
	}
	var value any
	if err := root.Decode(&value); err != nil {
		return nil, syntaxError(err)
	}
	return value, nil
}

// A survey walks a document, aliases included, to bound it before it is expanded
// and to mark the scalars that must stay text.
type survey struct{ values, textBytes int }

func (s *survey) visit(node *yaml.Node, depth int) error {
	s.values++
	s.textBytes += len(node.Value)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("line %d: nested more than %d deep", node.Line, maxDepth)
	case s.values > maxValues || s.textBytes > maxTextBytes:
		return fmt.Errorf("holds more than %d values or %d MiB once its aliases are expanded", maxValues, maxTextBytes>>20)
	case node.Kind == yaml.AliasNode:
		return s.visit(node.Alias, depth+1)
	case node.Kind == yaml.MappingNode:
		if err := markKeys(node); err != nil {
			return err
		}
	case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str":
		return fmt.Errorf("line %d: YAML tags are not supported; a value that starts with ! needs quotes", node.Line)
	case node.ShortTag() == "!!timestamp" || doubtfulNumber.MatchString(node.Value):
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		if err := s.visit(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func markKeys(mapping *yaml.Node) error {
	if len(mapping.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: more than %d keys in one place", mapping.Line, maxKeys)
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: a key must be plain text", key.Line)
		}
		if key.Tag != "!!merge" {
			key.Tag = "!!str"
		}
		if slices.Contains(nameKeys, key.Value) && (value.Tag == "!!int" || value.Tag == "!!float") {
			value.Tag = "!!str"
		}
	}
	return nil
}
