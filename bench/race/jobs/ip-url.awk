#!/usr/bin/env -S mawk -f
{ print $1 "\t" $7 }
