package measure

var Share = share
