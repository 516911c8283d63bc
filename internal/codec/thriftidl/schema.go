package thriftidl

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/support/suggest"
	"github.com/streamserde/streamserde/serde"
)

// ErrWhichStruct marks the errors of [Load] that are about the name, and not about the file.
var ErrWhichStruct = errors.New("name a struct")

// Load reads a file with all that it includes, and returns the struct or union that name stands for: as Java's class,
// as the file would refer to it, or alone. With no name, the file itself must define just one.
func Load(file serde.File, name string) (*Type, error) {
	l := loader{byName: map[string]*document{}}
	root, err := l.load(file, 0)
	if err != nil {
		return nil, err
	}
	d, err := l.choose(root, name)
	if err != nil {
		return nil, err
	}
	r := resolver{types: map[*definition]*Type{}}
	return r.resolve(d)
}

type loader struct {
	byName    map[string]*document // nil while its includes are being read
	documents []*document
}

func (l *loader) load(file serde.File, depth int) (*document, error) {
	doc, err := parse(file)
	if err != nil {
		return nil, err
	}
	l.byName[file.Name], l.documents = nil, append(l.documents, doc)
	for _, include := range doc.paths {
		if file.Read == nil {
			return nil, include.at.Errorf("cannot include %s, as this text comes from no folder", include)
		}
		other, err := file.Read(include.text)
		if err != nil {
			return nil, include.at.Errorf("cannot include %s: %v", include, err)
		}
		included, seen := l.byName[other.Name]
		if seen && included == nil || depth == maxDepth {
			return nil, include.at.Errorf("including %s leads in a circle, or through more than %d files", include, maxDepth)
		}
		if !seen {
			if included, err = l.load(other, depth+1); err != nil {
				return nil, err
			}
		}
		prefix := strings.TrimSuffix(path.Base(include.text), path.Ext(include.text))
		if earlier := doc.includes[prefix]; earlier != nil && earlier != included {
			return nil, include.at.Errorf("two included files have the name %q; rename one", prefix)
		}
		doc.includes[prefix] = included
	}
	l.byName[file.Name] = doc
	return doc, nil
}

func (l *loader) choose(root *document, name string) (*definition, error) {
	if name == "" && len(root.records) == 1 {
		return root.records[0], nil
	}
	owner, local := root.scopeOf(name)
	last := name[strings.LastIndexByte(name, '.')+1:]
	var alike []*definition
	var names []string
	for _, doc := range l.documents {
		for _, d := range doc.records {
			names = append(names, d.name.text)
			if d.name.text != last {
				continue
			}
			if doc == owner && local == last || doc.javaPackage+"."+last == name {
				return d, nil
			}
			alike = append(alike, d)
		}
	}
	switch meant, isClose := suggest.Closest(last, names); {
	case len(alike) == 1:
		return alike[0], nil
	case len(alike) > 1:
		return nil, fmt.Errorf("%s is defined at both %s and %s; %w with its Java package", last, alike[0].name.at, alike[1].name.at, ErrWhichStruct)
	case len(names) == 0:
		return nil, fmt.Errorf("%s defines no struct", root.name)
	case name == "":
		return nil, fmt.Errorf("%w of %s, such as %s", ErrWhichStruct, root.name, names[0])
	case isClose:
		return nil, fmt.Errorf("%s has no %q; %w: did you mean %s?", root.name, last, ErrWhichStruct, meant)
	default:
		return nil, fmt.Errorf("%s has no %q; %w, such as %s", root.name, last, ErrWhichStruct, names[0])
	}
}

// scopeOf returns the document that defines a name, and what it is called there.
func (d *document) scopeOf(name string) (*document, string) {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && d.includes[name[:dot]] != nil {
		return d.includes[name[:dot]], name[dot+1:]
	}
	return d, name
}

// A resolver resolves the type names that are reachable from one struct.
type resolver struct {
	types   map[*definition]*Type // nil while a typedef is being followed
	records []*definition         // those reached so far
}

func (r *resolver) resolve(root *definition) (*Type, error) {
	result, err := r.defined(root, 0)
	for i := 0; i < len(r.records) && err == nil; i++ {
		err = r.fillFields(r.records[i])
	}
	// A default may be of any type, so defaults are filled in after every type is complete.
	for i := 0; i < len(r.records) && err == nil; i++ {
		err = r.fillDefaults(r.records[i])
	}
	return result, err
}

func (r *resolver) fillFields(d *definition) error {
	record := r.types[d]
	for _, f := range d.fields {
		typ, err := r.referred(d.owner, f.typ, 0)
		if err != nil {
			return err
		}
		record.Fields = append(record.Fields, Field{ID: f.id, Name: f.name.text, Type: typ, Required: f.required && d.kind != Union, At: f.name.at})
	}
	return nil
}

func (r *resolver) fillDefaults(d *definition) error {
	for i, f := range d.fields {
		if f.defaultValue == nil || d.kind == Union {
			continue
		}
		field, w := &r.types[d].Fields[i], constantWriter{}
		if err := w.write(d.owner, f.defaultValue, field.Type, 0); err != nil {
			return err
		}
		field.Default = w.out
	}
	return nil
}

func (r *resolver) defined(d *definition, depth int) (typ *Type, err error) {
	typ, seen := r.types[d]
	switch {
	case seen && typ == nil:
		return nil, d.name.at.Errorf("the typedef %s refers to itself", d.name.text)
	case seen:
	case d.target != nil:
		r.types[d] = nil
		typ, err = r.referred(d.owner, d.target, depth+1)
	default:
		typ = &Type{Kind: d.kind, Name: d.name.text, Values: d.values}
		if d.kind != Enum {
			r.records = append(r.records, d)
		}
	}
	r.types[d] = typ
	return typ, err
}

var builtIn = map[string]Kind{
	"bool": Bool, "byte": I8, "i8": I8, "i16": I16, "i32": I32, "i64": I64, "double": Double,
	"string": String, "binary": Binary, "list": List, "set": Set, "map": Map, "uuid": UUID,
}

func (r *resolver) referred(doc *document, ref *reference, depth int) (_ *Type, err error) {
	if depth > maxDepth {
		return nil, ref.name.at.Errorf("a type is nested more than %d levels deep", maxDepth)
	}
	owner, local := doc.scopeOf(ref.name.text)
	if d := owner.types[local]; d != nil { // older files have a typedef named uuid
		return r.defined(d, depth)
	}
	typ := &Type{Kind: builtIn[ref.name.text]}
	if typ.Kind == 0 {
		return nil, ref.name.at.Errorf("unknown type %s; %s", ref.name.text, proposeType(owner, local))
	}
	for _, parameter := range ref.parameters {
		typ.Key = typ.Elem
		if typ.Elem, err = r.referred(doc, parameter, depth+1); err != nil {
			return nil, err
		}
	}
	return typ, nil
}

func proposeType(doc *document, name string) string {
	for _, prefix := range slices.Sorted(maps.Keys(doc.includes)) {
		if doc.includes[prefix].types[name] != nil {
			return "did you mean " + prefix + "." + name + "?"
		}
	}
	if meant, ok := suggest.Closest(name, append(slices.Sorted(maps.Keys(doc.types)), slices.Sorted(maps.Keys(builtIn))...)); ok {
		return "did you mean " + meant + "?"
	}
	return "define it, or include the file that does"
}
