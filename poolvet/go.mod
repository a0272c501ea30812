module github.com/percore/percore/poolvet

go 1.26.0
