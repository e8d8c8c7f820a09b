#!/usr/bin/env -S mawk -f
{ print $7 "\t" $10 }
