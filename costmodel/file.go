package costmodel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Read loads a platform file, or a topology that hwloc exported as XML.
func Read(path string) (*Platform, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	p, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Parse is [Read] for the contents of a file.
func Parse(data []byte) (*Platform, error) {
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("a platform file may hold at most %s", sizes.format(MaxFileBytes))
	}
	if bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff \t\r\n"), []byte("<")) {
		return parseHwloc(data)
	}
	dec := yaml.NewDecoder(bytes.NewReader(data))
	var doc, more yaml.Node
	if err := dec.Decode(&doc); err == io.EOF {
		return nil, errors.New("the platform file is empty")
	} else if err != nil {
		return nil, plainError(err)
	}
	if err := dec.Decode(&more); err == nil && more.Content[0].Tag != "!!null" {
		return nil, errorAt(&more, "a second document starts here, and a file holds one platform")
	} else if err != nil && err != io.EOF {
		return nil, plainError(err)
	}
	p := new(Platform)
	if err := doc.Decode(p); err != nil {
		return nil, plainError(err)
	}
	if p.Version == 0 {
		return nil, errors.New("the platform file is empty")
	}
	return p, nil
}

// plainError puts an error of the YAML library on one line.
func plainError(err error) error {
	if list, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(list.Errors[0])
	}
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasSuffix(text, "cannot start any token") {
		text += " (such as a tab or a backquote: YAML is indented with spaces)"
	}
	return errors.New(text)
}

// Marshal gives the text of p's platform file. Equal platforms give equal
// bytes, and [Parse] reads every figure back exactly.
func (p *Platform) Marshal() ([]byte, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	enc := yaml.NewEncoder(&buf)
	enc.SetIndent(2)
	if err := errors.Join(enc.Encode(p), enc.Close()); err != nil {
		return nil, err
	}
	return buf.Bytes(), nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *Platform) UnmarshalYAML(n *yaml.Node) error {
	// A later version may have other keys, so the version is looked at first.
	var head struct{ Version int }
	if n.Decode(&head) == nil && head.Version > Version {
		return errorAt(n, "platform format %d is newer than this program's, %d", head.Version, Version)
	}
	type fields Platform
	p.Nodes = 1
	return decode(n, "a platform", (*fields)(p), p.Validate, "version", "node")
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (d *Node) UnmarshalYAML(n *yaml.Node) error {
	type fields Node
	d.Wake, d.Link, d.Costs = typicalWake, typicalNodeLink, UnitCosts(Prior())
	return decode(n, "the node", (*fields)(d), d.check, "sockets")
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *Socket) UnmarshalYAML(n *yaml.Node) error {
	type fields Socket
	return decode(n, "a socket", (*fields)(s), s.check, "cores")
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (g *GPU) UnmarshalYAML(n *yaml.Node) error {
	type fields GPU
	return decode(n, "a GPU", (*fields)(g), g.check, "memory", "link", "costs")
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (w *Wire) UnmarshalYAML(n *yaml.Node) error {
	type fields Wire
	return decode(n, "a link", (*fields)(w), w.check, "latency", "bandwidth")
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (t *Tier) UnmarshalYAML(n *yaml.Node) error {
	type fields Tier
	return decode(n, "a network tier", (*fields)(t), t.check, "ports", "link")
}

// decode fills the struct dst from a mapping, strictly, and then checks it.
func decode[T any](n *yaml.Node, what string, dst *T, check func() error, required ...string) error {
	var known []string
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		known = append(known, name)
	}
	if err := checkKeys(n, what, known, required); err != nil {
		return err
	}
	for i := 0; i < len(n.Content); i += 2 {
		field := reflect.TypeFor[T]().Field(slices.Index(known, n.Content[i].Value))
		if err := checkShape(n.Content[i].Value, n.Content[i+1], field.Type); err != nil {
			return err
		}
	}
	if err := n.Decode(dst); err != nil {
		return err
	}
	if err := check(); err != nil {
		return errorAt(n, "%v", err)
	}
	return nil
}

// checkKeys refuses unknown, repeated, empty and missing keys.
func checkKeys(n *yaml.Node, what string, known, required []string) error {
	if n.Kind != yaml.MappingNode {
		return errorAt(n, "expected %s, with the keys %s", what, strings.Join(known, ", "))
	}
	seen := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		switch {
		case !slices.Contains(known, key.Value):
			return errorAt(key, "unknown key %q in %s; the keys are %s", key.Value, what, strings.Join(known, ", "))
		case seen[key.Value]:
			return errorAt(key, "%q is given twice in %s", key.Value, what)
		case n.Content[i+1].ShortTag() == "!!null":
			return errorAt(key, "%q has no value", key.Value)
		}
		seen[key.Value] = true
	}
	for _, key := range required {
		if !seen[key] {
			return errorAt(n, "%q is missing from %s", key, what)
		}
	}
	return nil
}

// checkShape refuses what the YAML library would round or skip in silence:
// a fraction for a count, and an empty item in a list.
func checkShape(key string, n *yaml.Node, t reflect.Type) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch t.Kind() {
	case reflect.Int:
		if n.ShortTag() != "!!int" || len(n.Value) > 1 && n.Value[0] == '0' {
			return errorAt(n, "%s takes whole numbers without quotes or leading zeros, not %q", key, n.Value)
		}
	case reflect.Slice:
		if n.Kind != yaml.SequenceNode {
			return errorAt(n, "%s must be a list", key)
		}
		if len(n.Content) > MaxWorkers {
			return errorAt(n, "%s has %d items; the limit is %d", key, len(n.Content), MaxWorkers)
		}
		for _, item := range n.Content {
			if item.ShortTag() == "!!null" {
				return errorAt(item, "%s has an empty item", key)
			}
			if err := checkShape(key, item, t.Elem()); err != nil {
				return err
			}
		}
	}
	return nil
}
