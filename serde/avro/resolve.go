package avro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/native"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// A readPlan says how to read a writer's type as one of the table's.
type readPlan struct {
	writer *schema
	column string // in which it stands

	// refusal is for a union's branch that the table cannot hold, which is a fault only if it is taken.
	refusal error
	// tag is the alternative of a uniontype that the value becomes, or -1.
	tag int

	scalar   *native.Column // of a scalar, or of a map's keys
	as       serde.Kind     // the scalar's logical or physical kind, whichever the column takes
	mantissa int            // the bits that an integer must fit, where it is promoted to a float
	symbols  []symbol

	parts []*readPlan // an item, a union's branches, or a record's fields: nil for one left out

	members []member // of a struct
	inOrder bool     // the record's fields are in the members' order already
}

// A member is where a struct's member comes from.
type member struct {
	name         string
	source       int // the writer's field, or -1
	defaultValue []serde.Cell
	nulledIn     string // the column to count it in, where it is null for want of a field and a default
}

// A symbol is how one of a writer's enum symbols is read.
type symbol struct {
	text                   []byte
	isUnknown, isDefaulted bool // the reader's enum lacks it, and either has no default or gives that
}

// A resolver matches a writer's schema with the table. The table's own schema adds
// aliases, defaults and enums to its types.
type resolver struct {
	*codec
	types int
}

func (c *codec) resolve(writer *schema) (*readPlan, error) {
	r := resolver{codec: c}
	return r.plan("", writer, c.schema, &serde.Type{Kind: serde.Struct, Fields: c.table.Columns})
}

// plan takes a nil reader where the table's schema says nothing of the value.
func (r *resolver) plan(column string, writer, reader *schema, typ *serde.Type) (p *readPlan, err error) {
	if r.types++; r.types > maxTypes {
		return nil, errTooManyTypes
	}
	p = &readPlan{writer: writer, column: column, tag: -1}
	switch {
	case writer.kind == nullKind:
		return p, nil
	case writer.kind == unionKind:
		return p, r.branches(p, reader, typ)
	case typ.Kind == serde.Union:
		return r.alternative(column, writer, reader, typ, 0)
	}
	reader = matchingBranch(reader, writer)
	switch stored := writer.physical(); {
	case stored.IsScalar() && typ.Kind.IsScalar():
		err = r.scalar(p, reader, typ)
	case stored != typ.Kind:
		err = mismatch(writer, typ)
	case stored == serde.Struct:
		err = r.record(p, reader, typ.Fields)
	default:
		err = r.items(p, reader, typ)
	}
	return p, err
}

func mismatch(writer *schema, typ *serde.Type) error {
	return fmt.Errorf("Avro's %s cannot be read as %s", writer, typ) //nolint:staticcheck // a proper name
}

// matchingBranch returns the part of a reader's type that is of the writer's kind, if any.
func matchingBranch(reader, writer *schema) *schema {
	if reader == nil {
		return nil
	}
	for _, s := range reader.alternatives() {
		if s.kind == writer.kind {
			return s
		}
	}
	return nil
}

// branches fails only if no branch but null can be read.
func (r *resolver) branches(p *readPlan, reader *schema, typ *serde.Type) (first error) {
	position, readable := 0, false
	for _, branch := range p.writer.branches {
		var part *readPlan
		var err error
		if branch.kind != nullKind && typ.Kind == serde.Union {
			part, err = r.alternative(p.column, branch, reader, typ, position)
			position++
		} else {
			part, err = r.plan(p.column, branch, reader, typ)
		}
		if errors.Is(err, errTooManyTypes) {
			return err
		}
		first = cmp.Or(first, err)
		if err != nil {
			part = &readPlan{refusal: err}
		}
		readable = readable || err == nil && branch.kind != nullKind
		p.parts = append(p.parts, part)
	}
	if readable {
		return nil
	}
	return first
}

// alternative chooses the uniontype's alternative that is most like the writer's type,
// which stands at position in a union of its own.
func (r *resolver) alternative(column string, writer, reader *schema, union *serde.Type, position int) (best *readPlan, _ error) {
	var declared []*schema
	if reader != nil {
		declared = reader.alternatives()
	}
	bestScore := -1
	for tag, alternative := range union.Fields {
		var own *schema
		if len(declared) == len(union.Fields) {
			own = declared[tag]
		}
		p, err := r.plan(column, writer, own, alternative.Type)
		if errors.Is(err, errTooManyTypes) {
			return nil, err
		}
		if err != nil || p.tag >= 0 {
			continue
		}
		score := rank(
			own != nil && !r.isDerived && own.kind == writer.kind && own.matchesName(writer),
			cmp.Or(writer.logical, writer.physical()) == alternative.Type.Kind,
			own != nil && own.kind == writer.kind,
			p.matchesAllFields(),
			!alternative.Type.Kind.IsString(), // which takes any scalar
			tag == position && writer.kind == recordKind)
		p.tag = tag
		if score > bestScore {
			best, bestScore = p, score
		}
	}
	if best == nil {
		return nil, mismatch(writer, union)
	}
	return best, nil
}

// rank scores criteria so that each outweighs all that follow it.
func rank(criteria ...bool) (score int) {
	for _, has := range criteria {
		score *= 2
		if has {
			score++
		}
	}
	return score
}

// matchesAllFields reports whether a record's fields and a struct's members all found each other.
func (p *readPlan) matchesAllFields() bool {
	return len(p.parts) == len(p.members) && !slices.Contains(p.parts, nil)
}

func (r *resolver) scalar(p *readPlan, reader *schema, typ *serde.Type) (err error) {
	writer := p.writer
	switch stored := writer.physical(); {
	case writer.logical != 0 && native.CanRead(writer.logical, typ.Kind):
		p.as = writer.logical
	case writer.logical != 0 && typ.Kind == stored, writer.logical == 0 && native.CanRead(stored, typ.Kind):
		p.as = stored
	case writer.logical == 0 && stored.IsInteger() && typ.Kind == serde.Float:
		p.as, p.mantissa = stored, 24
	case writer.logical == 0 && stored.IsInteger() && typ.Kind == serde.Double:
		p.as, p.mantissa = stored, 53
	default:
		return mismatch(writer, typ)
	}
	known := map[string]bool{}
	if reader != nil {
		for _, name := range reader.symbols {
			known[name] = true
		}
	}
	if r.types += len(writer.symbols) / 16; r.types > maxTypes {
		return errTooManyTypes
	}
	for _, name := range writer.symbols {
		switch {
		case reader == nil || known[name]:
			p.symbols = append(p.symbols, symbol{text: []byte(name)})
		case reader.defaultSymbol != "":
			p.symbols = append(p.symbols, symbol{text: []byte(reader.defaultSymbol), isDefaulted: true})
		default:
			p.symbols = append(p.symbols, symbol{text: []byte(name), isUnknown: true})
		}
	}
	p.scalar, err = native.NewColumn(r.table, p.column, typ)
	return err
}

func (r *resolver) items(p *readPlan, reader *schema, typ *serde.Type) error {
	if reader != nil {
		reader = reader.item
	}
	item, err := r.plan(p.column, p.writer.item, reader, typ.Elem)
	p.parts = []*readPlan{item}
	if err == nil && typ.Kind == serde.Map {
		p.scalar, err = native.NewColumn(r.table, p.column, typ.Key)
	}
	return err
}

func (r *resolver) record(p *readPlan, reader *schema, members []serde.Field) error {
	writer := p.writer
	if r.types += len(writer.fields); r.types > maxTypes {
		return errTooManyTypes
	}
	declared := make([]field, len(members))
	for i, m := range members {
		declared[i].name = m.Name
		if reader != nil {
			if at := reader.fieldNamed(m.Name); at >= 0 {
				declared[i] = reader.fields[at]
			}
		}
	}
	sources := matchFields(declared, writer)
	if slices.Max(sources) < 0 && !r.isEvolutionOf(reader, writer) {
		return r.noCommonFields(p)
	}
	p.parts, p.inOrder = make([]*readPlan, len(writer.fields)), slices.IsSorted(sources) && sources[0] >= 0
	for i, typed := range members {
		m, column := member{name: typed.Name, source: sources[i]}, cmp.Or(p.column, typed.Name)
		var err error
		if m.source >= 0 {
			p.parts[m.source], err = r.plan(column, writer.fields[m.source].schema, declared[i].schema, typed.Type)
		} else {
			err = r.absent(&m, column, declared[i], typed.Type)
		}
		if err != nil {
			return inField(typed.Name, err)
		}
		p.members = append(p.members, m)
	}
	return nil
}

// isEvolutionOf reports whether a schema that its author named says that it reads the writer's.
func (r *resolver) isEvolutionOf(reader, writer *schema) bool {
	return reader != nil && !r.isDerived && reader.matchesName(writer)
}

func (r *resolver) noCommonFields(p *readPlan) error {
	var names []string
	for _, f := range p.writer.fields {
		names = append(names, f.name)
	}
	has := fmt.Sprintf("%s has %s", p.writer, show.Quote([]byte(strings.Join(names, ", "))))
	if p.column == "" {
		return fmt.Errorf("no field has the name of a column: %s", has)
	}
	return fmt.Errorf("no field has the name of one of the struct's members: %s", has)
}

// matchFields finds the writer's field for each of the reader's: by its name, or else by an alias.
func matchFields(fields []field, writer *schema) []int {
	sources := make([]int, len(fields))
	for i, f := range fields {
		if sources[i] = writer.fieldNamed(f.name); slices.Contains(sources[:i], sources[i]) {
			sources[i] = -1
		}
	}
	for i, f := range fields {
		for _, alias := range f.aliases {
			if at := writer.fieldNamed(alias); sources[i] < 0 && !slices.Contains(sources, at) {
				sources[i] = at
			}
		}
	}
	return sources
}

// absent plans a member that the writer lacks.
func (r *resolver) absent(m *member, column string, declared field, typ *serde.Type) error {
	switch {
	case declared.defaultValue != nil && !r.isDerived:
		value, err := encodeDefault(declared, r.table.Limits)
		if err != nil {
			return err
		}
		p, err := r.plan(column, declared.schema, declared.schema, typ)
		if err != nil {
			return err
		}
		var row serde.Row
		d := decoder{codec: r.codec, cursor: cursor{data: value}}
		if err := d.value(p, &row); err != nil {
			return fmt.Errorf("its default does not fit: %v", err) //nolint:errorlint // this is no bad record
		}
		m.defaultValue = row.Cells()
	case declared.schema == nil || declared.schema.takesNull():
		m.defaultValue, m.nulledIn = make([]serde.Cell, 1), column
	default:
		return errors.New("the writer lacks it, and the table's schema gives it no default")
	}
	return nil
}
