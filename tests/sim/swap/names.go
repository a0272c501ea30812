package swap

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// swapped lists, by package, the names that become package machine's. One that is
// called something else there has that after an equals sign.
var swapped = map[string]string{
	"":                        "close=Close copy=Copy",
	"sync":                    "Mutex WaitGroup",
	"sync/atomic":             "Bool Int32 Int64 Uint32 Uint64 Uintptr Pointer LoadUint64=Load LoadPointer=Load StoreUint64=Store StorePointer=Store AddUint64=Add",
	"time":                    "Now Since Until Sleep After AfterFunc NewTimer Timer",
	"context":                 "WithCancel WithTimeout",
	"runtime":                 "GOMAXPROCS NumCPU Gosched ReadMemStats AddCleanup SetFinalizer",
	"runtime/metrics":         "Sample Read=ReadMetrics",
	"weak":                    "Make Pointer=WeakPointer",
	"math/rand/v2":            "N",
	"encoding/binary":         "LittleEndian",
	module + "/internal/proc": "Pin Unpin",
	module + "/internal/spin": "For=Spin",
}

// harmless lists the functions and types that stay real, for the packages where any
// other would escape the machine's control. Constants and variables always stay.
var harmless = map[string]string{
	"sync":            "",
	"sync/atomic":     "",
	"time":            "Duration Time",
	"context":         "Background WithValue Context CancelFunc",
	"runtime":         "Callers CallersFrames Frame MemStats KeepAlive",
	"runtime/metrics": "",
	"weak":            "",
	"math/rand/v2":    "New NewPCG Rand",
}

// swappedName returns what replaces the node, if that is one of the swapped names.
func (f *file) swappedName(c *astutil.Cursor) ast.Expr {
	id, _ := c.Node().(*ast.Ident)
	if s, ok := c.Node().(*ast.SelectorExpr); ok && f.info.Selections[s] == nil {
		id = s.Sel // of a package
	} else if c.Name() == "Sel" {
		return nil
	}
	object := f.info.Uses[id]
	if object == nil {
		return nil
	}
	path := ""
	if p := object.Pkg(); p != nil {
		if path = p.Path(); object.Parent() != p.Scope() {
			return nil
		}
	}
	for entry := range strings.FieldsSeq(swapped[path]) {
		if from, to, renamed := strings.Cut(entry, "="); from == id.Name && renamed {
			return machine(c.Node(), to)
		} else if from == id.Name {
			return machine(c.Node(), from)
		}
	}
	switch object.(type) {
	case *types.Func, *types.TypeName:
		if names, watched := harmless[path]; watched && !slices.Contains(strings.Fields(names), id.Name) {
			f.refuse(id, path+"."+id.Name)
		}
	}
	return nil
}
