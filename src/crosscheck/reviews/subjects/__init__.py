"""What is reviewed: a change, a plan or a snippet, read from git or from files and cleared of secrets."""
