# Tells hookmem that this repository's refs may have moved. Takes a git hook's arguments.
# Hooks source it, so that a pick costs no process: it must not exit, read stdin, or set a name
# that lacks our prefix. The installer fills in the words between @ signs.

# `rebase --apply` checks out its base before it makes its folder. That checkout alone detaches
# HEAD and also writes the old head ($1) to ORIG_HEAD.
hookmem_starts_a_rebase() {
    read -r hookmem_line <"$hookmem_git/HEAD" && [ "${hookmem_line%% *}" != ref: ] &&
        read -r hookmem_line <"$hookmem_git/ORIG_HEAD" && [ "$hookmem_line" = "$1" ] &&
        ! [ "$hookmem_git/index" -nt "$hookmem_git/ORIG_HEAD" ]
}

# Takes the hook's first and third argument.
hookmem_is_news() {
    hookmem_git=${GIT_DIR:-.git}
    if [ -f "$hookmem_git" ]; then
        IFS= read -r hookmem_line <"$hookmem_git"
        hookmem_git=${hookmem_line#gitdir: }
    fi
    case $1 in
        rebase) return 0 ;;
        amend) return 1 ;; # post-commit has just run
    esac
    [ "$2" != 0 ] || return 1 # a checkout of files
    if [ -d "$hookmem_git/rebase-merge" ]; then
        # A rebase with nothing to pick ends without post-rewrite.
        [ "$2" = 1 ] && [ ! -s "$hookmem_git/rebase-merge/git-rebase-todo" ]
    elif [ -f "$hookmem_git/sequencer/todo" ]; then
        # No hook follows a series of cherry-picks or reverts. At the last, one line is left.
        ! { read -r hookmem_line && read -r hookmem_line; } <"$hookmem_git/sequencer/todo"
    elif [ "$2" = 1 ]; then
        ! hookmem_starts_a_rebase "$1"
    fi
}

hookmem_tell() {
    [ "${HOOKMEM_DISABLE:-0}" = 0 ] || return
    [ -O @HOME@ ] || return # under sudo, it would leave root's files and daemon there
    # pre-commit passes the arguments as variables.
    hookmem_is_news "${1:-${PRE_COMMIT_REWRITE_COMMAND-}}" "${3:-${PRE_COMMIT_CHECKOUT_TYPE-}}" || return
    # git puts its own folder first in PATH, which the daemon would keep.
    PATH=${PATH#"${GIT_EXEC_PATH-}":} @COURIER@ git @HOME@
}

hookmem_tell "$@" </dev/null >/dev/null 2>&1 || :
