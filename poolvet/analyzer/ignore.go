package analyzer

import (
	"go/ast"
	"go/token"
	"strings"
)

// ignored reports whether a //poolvet:ignore comment silences the findings at pos.
func (f *findings) ignored(pos token.Pos) bool {
	file := f.file(pos)
	if file == nil {
		return false
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if !strings.HasPrefix(comment.Text, "//poolvet:ignore") {
				continue
			}
			if line := f.line(comment.Pos()); line == f.line(pos) || line == f.line(pos)-1 && f.standsAlone(file, comment) {
				return true
			}
		}
	}
	return false
}

// standsAlone reports whether no code precedes a comment on its line.
func (f *findings) standsAlone(file *ast.File, comment *ast.Comment) bool {
	for node := range ast.Preorder(file) {
		if node.Pos() < comment.Pos() && f.line(node.Pos()) == f.line(comment.Pos()) {
			return false
		}
	}
	return true
}
