fopen = open
