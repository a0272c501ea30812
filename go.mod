module github.com/percore/percore

go 1.26.0
