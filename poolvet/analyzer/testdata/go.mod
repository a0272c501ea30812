module example.com/cases

go 1.26.0

require github.com/percore/percore v0.0.0

replace github.com/percore/percore => ../../..
