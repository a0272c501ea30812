// Package docs checks README.md, CONTRIBUTING.md and the pages in docs: that each
// block of Go code is compiled somewhere in the repository, and that each relative
// link leads to a file and a heading that exist.
//
// To add a block to a page, write it in an Example or a test first, and copy those
// lines. Only their indentation may differ.
package docs
