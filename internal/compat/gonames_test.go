package compat

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func isInternal(importPath string) bool {
	return slices.Contains(strings.Split(importPath, "/"), "internal")
}

// goPages are the pages of the manual that show Go. What they show is promised, and no more.
var goPages = []string{"docs/plugins.md", "docs/reference/serde.md"}

var (
	codeOnPage   = regexp.MustCompile("(?s)```go\n.*?```|```.*?```|`[^`]+`")
	linkOnPage   = regexp.MustCompile(`\]\((\.\./[^)#]+)\)`)
	commentInGo  = regexp.MustCompile(`(?m)(^|\s)//.*`)
	importInGo   = regexp.MustCompile(`"(` + regexp.QuoteMeta(module) + `[\w/]*)"`)
	exportedName = regexp.MustCompile(`(\w+\.)?\b([A-Z]\w*)`)
)

// shownCode returns the code on the pages, and that of the Go files and folders that they link to.
func shownCode(t *testing.T) string {
	var code []string
	for _, page := range goPages {
		page = filepath.Join(repository, page)
		text := readFile(t, page)
		for _, span := range codeOnPage.FindAllString(text, -1) {
			if !strings.HasPrefix(span, "```") || strings.HasPrefix(span, "```go") {
				code = append(code, span)
			}
		}
		for _, link := range linkOnPage.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			files, err := filepath.Glob(filepath.Join(target, "*.go"))
			must(t, err)
			if filepath.Ext(target) == ".go" {
				files = append(files, target)
			}
			for _, file := range files {
				code = append(code, readFile(t, file))
			}
		}
	}
	return commentInGo.ReplaceAllString(strings.Join(code, "\n"), "")
}

// addGoNames adds, as the compiler saw them, the packages that the manual's code imports and the
// names that it uses. A type that one of those mentions is added too, with its constants, with all
// the methods of an interface, and with the fields and methods whose names the manual shows.
func (s *surface) addGoNames(t *testing.T) {
	code := shownCode(t)
	shown := map[string]bool{}
	for _, match := range exportedName.FindAllStringSubmatch(code, -1) {
		shown[match[0]], shown[match[2]] = true, true
	}
	var imported []string
	for _, match := range importInGo.FindAllStringSubmatch(code, -1) {
		imported = append(imported, match[1])
	}
	imported = slices.Compact(slices.Sorted(slices.Values(imported)))

	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, imported...)...)
	list.Stderr = t.Output()
	out, err := list.Output()
	must(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(out)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[name] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(name string) (io.ReadCloser, error) { return os.Open(compiled[name]) })

	api := &goAPI{t: t, surface: s, shown: shown}
	for _, name := range imported {
		api.pkg, err = packages.Import(name)
		must(t, err)
		api.promise("")
		for _, name := range api.pkg.Scope().Names() {
			if shown[api.pkg.Name()+"."+name] {
				api.need(api.pkg.Scope().Lookup(name))
			}
		}
	}
	for i := 0; i < len(api.needed); i++ { // the list grows
		api.addObject(api.needed[i])
	}
}

type goAPI struct {
	t       *testing.T
	surface *surface
	shown   map[string]bool // names, both bare and with what stands before their dots
	needed  []types.Object

	current types.Object
	pkg     *types.Package // of current
}

func (a *goAPI) need(object types.Object) {
	if object.Exported() && !slices.Contains(a.needed, object) {
		a.needed = append(a.needed, object)
	}
}

func shortPath(pkg *types.Package) string {
	return strings.TrimPrefix(pkg.Path(), path.Dir(module)+"/")
}

func (a *goAPI) promise(format string, args ...any) {
	a.surface.add("go "+shortPath(a.pkg)+" "+format, args...)
}

func (a *goAPI) addObject(object types.Object) {
	a.current, a.pkg = object, object.Pkg()
	switch object := object.(type) {
	case *types.Const:
		a.promise("const %s %s = %s", object.Name(), a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.promise("var %s %s", object.Name(), a.spell(object.Type()))
	case *types.Func:
		a.promise("func %s%s", object.Name(), a.signature(object.Signature()))
	case *types.TypeName:
		if object.IsAlias() {
			a.promise("type %s = %s", object.Name(), a.spell(object.Type()))
		} else {
			a.addType(object.Name(), object.Type().(*types.Named))
		}
	}
}

func (a *goAPI) addType(name string, named *types.Named) {
	declared := name + a.typeParameters(named.TypeParams())
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		a.promise("type %s struct", declared)
		a.addFields(name, underlying)
	case *types.Interface:
		// One line has them all, since a further method would break those who implement it.
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name()+a.signature(method.Signature()))
		}
		a.promise("type %s interface{ %s }", declared, strings.Join(methods, "; "))
		return
	default:
		a.promise("type %s %s", declared, a.spell(underlying))
		for _, name := range a.pkg.Scope().Names() {
			if constant, ok := a.pkg.Scope().Lookup(name).(*types.Const); ok && constant.Type() == named {
				a.need(constant)
			}
		}
	}
	for receiver, of := range map[string]types.Type{name: named, "*" + name: types.NewPointer(named)} {
		for method := range types.NewMethodSet(of).Methods() {
			if name := method.Obj().Name(); a.shown[name] || name == "Error" {
				a.promise("method (%s) %s%s", receiver, name, a.signature(method.Obj().(*types.Func).Signature()))
			}
		}
	}
}

func (a *goAPI) addFields(owner string, fields *types.Struct) {
	for field := range fields.Fields() {
		if a.shown[field.Name()] {
			a.promise("field %s.%s %s", owner, field.Name(), a.spell(field.Type()))
		}
		inner := field.Type()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem()
		}
		if promoted, ok := inner.Underlying().(*types.Struct); ok && field.Embedded() {
			a.addFields(owner, promoted)
		}
	}
}

// spell is like types.TypeString, without the names of parameters, which may change.
func (a *goAPI) spell(of types.Type) string {
	switch of := types.Unalias(of).(type) {
	case *types.Signature:
		return "func" + a.signature(of)
	case *types.Pointer:
		return "*" + a.spell(of.Elem())
	case *types.Slice:
		return "[]" + a.spell(of.Elem())
	case *types.Map:
		return "map[" + a.spell(of.Key()) + "]" + a.spell(of.Elem())
	case *types.Named:
		if name := of.Obj(); name.Pkg() != nil && !name.Exported() {
			a.t.Errorf("%s.%s shows the type %s, which is not exported", shortPath(a.pkg), a.current.Name(), name.Name())
		} else if name.Pkg() != nil && strings.HasPrefix(name.Pkg().Path(), module) {
			a.need(name)
		}
	}
	return types.TypeString(types.Unalias(of), func(pkg *types.Package) string {
		if isInternal(pkg.Path()) {
			a.t.Errorf("%s.%s shows a type of %s, which no other module can name", shortPath(a.pkg), a.current.Name(), shortPath(pkg))
		}
		if pkg == a.pkg {
			return ""
		}
		return shortPath(pkg)
	})
}

func (a *goAPI) signature(of *types.Signature) string {
	spellAll := func(tuple *types.Tuple) (spelt []string) {
		for variable := range tuple.Variables() {
			spelt = append(spelt, a.spell(variable.Type()))
		}
		return spelt
	}
	parameters, results := spellAll(of.Params()), strings.Join(spellAll(of.Results()), ", ")
	if last := len(parameters) - 1; of.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	if of.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace(a.typeParameters(of.TypeParams()) + "(" + strings.Join(parameters, ", ") + ") " + results)
}

func (a *goAPI) typeParameters(list *types.TypeParamList) (spelt string) {
	for parameter := range list.TypeParams() {
		spelt += "[" + parameter.Obj().Name() + " " + a.spell(parameter.Constraint()) + "]"
	}
	return strings.ReplaceAll(spelt, "][", ", ")
}
