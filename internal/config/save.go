package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Save sets dotted keys in the config file and keeps the rest, comments included.
// The file is replaced in one step, and only its owner can read it.
func Save(path string, values map[string]string) error {
	if path == "" {
		return errors.New("there is no home folder for the config file; set CAMEL_CONFIG")
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // keep a link into a dotfiles folder
	}
	if _, err := fileLayer(path, false); err != nil {
		return err
	}
	data, err := edited(path, values)
	if err != nil {
		return err
	}
	if err := replaceFile(path, data); err != nil {
		return fmt.Errorf("saving the config file: %w", err)
	}
	return nil
}

func edited(path string, values map[string]string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	root, err := readYAML(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if root.IsZero() {
		// The parser drops the comments of a file that holds nothing else.
		for line := range bytes.Lines(data) {
			if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("#")) {
				fmt.Fprintf(&out, "%s\n", line)
			}
		}
		root.Kind, root.Content = yaml.DocumentNode, []*yaml.Node{{Kind: yaml.MappingNode}}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		nodeAt(root.Content[0], key).SetString(values[key])
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(root), encoder.Close())
	return out.Bytes(), err
}

// nodeAt finds or adds the value of a dotted key, whether it is written nested or with its dots.
func nodeAt(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		*mapping = yaml.Node{Kind: yaml.MappingNode}
	}
	if node := child(mapping, key); node != nil {
		return node
	}
	first, rest, nested := strings.Cut(key, ".")
	node := child(mapping, first)
	if node == nil {
		node = new(yaml.Node)
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: first}, node)
	}
	if nested {
		return nodeAt(node, rest)
	}
	return node
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".config-*") // mode 0600
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary.Name()) }()
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
