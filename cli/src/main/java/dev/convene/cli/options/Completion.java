package dev.convene.cli.options;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The completion scripts of Bash and zsh, made from {@link Subcommand} and {@link Option}. They
 * hold the tables, so that a Tab starts no JVM. Both read the line with the same shell functions,
 * and differ in how they get its words and offer the matches.
 */
public final class Completion {
  private static final String SHARED =
      """
      # Sets count to the number of an option's values, and kind to what the first one is.
      _convene_option() {
        local name=${1#-}
        count=0 kind=
        case ${name#-} in
      @OPTIONS@  esac
      }

      # Sets flags to a subcommand's options, and kind to what its operands are.
      _convene_subcommand() {
        case $1 in
      @SUBCOMMANDS@    *) return 1 ;;
        esac
      }

      # Takes the words before the cursor. Sets kind to what the word at the cursor is: a file, a
      # directory, a host, a program, =WORDS to choose from, or nothing known. Sets flags to the
      # options that may stand there.
      _convene_read() {
        local subcommand=run word count=0 ended='' started=''
        if (($# > 1)) && _convene_subcommand "$1 $2"; then
          subcommand="$1 $2"
          shift 2
        elif (($# > 0)) && _convene_subcommand "$1"; then
          subcommand=$1
          shift
        fi
        for word in "$@"; do
          if ((count > 0)); then
            # -env and -genv also take NAME=VALUE as one word.
            [[ $kind != variable || $word != *=* ]] || count=1
            count=$((count - 1)) kind=
          elif [[ $subcommand == run && $word == : ]]; then
            ended='' started=''
          elif [[ $word == -- ]]; then
            ended=1
          elif [[ -z $ended && $word == -* ]]; then
            _convene_option "${word%%=*}"
            [[ $word != *=* ]] || count=$((count - 1)) kind=
          elif [[ $subcommand == run ]]; then
            ended=1 started=1
          fi
        done
        ((count > 0)) || _convene_subcommand "$subcommand"
        [[ -z $started ]] || kind='file'
        [[ -z $ended ]] && ((count <= 0)) || flags=()
      }
      """;

  private static final String BASH =
      """
      # Completion of convene for Bash.

      @SHARED@
      _convene() {
        local line=${COMP_LINE:0:COMP_POINT} piece=$2 word kind='' count=0 i
        local -a words=() flags=()
        # Bash splits words at : and = too. Pieces with no blank between them are joined again.
        for ((i = 0; i <= COMP_CWORD; i++)); do
          word=${COMP_WORDS[i]}
          if ((i == 0)) || [[ $line == [[:space:]]* ]]; then words+=(''); fi
          line=${line#"${line%%[![:space:]]*}"}
          words[${#words[@]} - 1]+=${line:0:${#word}}
          line=${line:${#word}}
        done
        word=${words[${#words[@]} - 1]}
        _convene_read "${words[@]:1:${#words[@]}-2}"
        if ((${#flags[@]})) && [[ $word == -*=* ]]; then
          _convene_option "${word%%=*}"
        elif ((${#flags[@]})) && [[ $word == -* ]]; then
          kind="=${flags[*]}"
        fi
        COMPREPLY=()
        case $kind in
          =*) mapfile -t COMPREPLY < <(compgen -W "${kind#=}" -- "$piece") ;;
          host) mapfile -t COMPREPLY < <(compgen -A hostname -- "$piece") ;;
          file) compopt -o default ;;
          directory) compopt -o dirnames ;;
          program)
            compopt -o default
            [[ $piece == */* ]] || mapfile -t COMPREPLY < <(
              ((${#words[@]} > 2)) || compgen -W '@FIRST@' -- "$piece"
              [[ -z $piece ]] || compgen -c -- "$piece"
            )
            ;;
        esac
      }

      complete -F _convene convene
      """;

  private static final String ZSH =
      """
      #compdef convene

      @SHARED@
      _convene() {
        local kind='' count=0
        local -a flags
        _convene_read "${(@)words[1,CURRENT-1]:1}"
        if (($#flags)) && [[ $PREFIX == -*=* ]]; then
          _convene_option "${PREFIX%%=*}"
          compset -P 1 '*='
        elif (($#flags)) && [[ $PREFIX == -* ]]; then
          _describe option flags
          return
        fi
        case $kind in
          '='*) compadd -- ${=kind#=} ;;
          host) _hosts ;;
          file) _files ;;
          directory) _files -/ ;;
          program)
            ((CURRENT > 2)) || compadd -- @FIRST@
            _alternative 'commands:program:_command_names -e' 'files:file:_files'
            ;;
        esac
      }

      # zsh runs this file as the function's body if it lies on fpath. Otherwise it is sourced.
      if [[ $funcstack[1] == _convene ]]; then _convene "$@"; else compdef _convene convene; fi
      """;

  private Completion() {}

  public static String script(String shell) throws JobException {
    if (!shell.equals("bash") && !shell.equals("zsh")) {
      throw new JobException("completion needs bash or zsh, not " + RawText.quoted(shell));
    }
    boolean zsh = shell.equals("zsh");
    return (zsh ? ZSH : BASH)
        .replace("@SHARED@", SHARED)
        .replace("@OPTIONS@", join(Option.values(), Completion::optionCase))
        .replace("@SUBCOMMANDS@", join(Subcommand.values(), each -> subcommandCase(each, zsh)))
        .replace(
            "@FIRST@",
            Stream.of(Subcommand.values())
                .map(command -> command.words)
                .filter(words -> !words.contains(" "))
                .collect(joining(" ")));
  }

  private static String optionCase(Option option) {
    return option.arity() == 0 || option.names.isEmpty()
        ? ""
        : "    %s) count=%d kind=%s ;;\n"
            .formatted(String.join(" | ", option.names), option.arity(), quoted(kind(option)));
  }

  /** zsh shows each option's help beside it. */
  private static String subcommandCase(Subcommand command, boolean described) {
    List<String> flags = new ArrayList<>();
    for (Option option : command.options()) {
      for (String name : option.names) {
        String flag = option.dashed(name);
        flags.add(described ? quoted(flag + ":" + command.meaning(option)) : flag);
      }
    }
    return "    %s) kind=%s flags=(%s) ;;\n"
        .formatted(
            quoted(command.words),
            quoted(kind(command.operands.split(" ", 2)[0])),
            String.join(" ", flags));
  }

  private static String kind(Option option) {
    return switch (option) {
      case HOSTS -> "host";
      case VARIABLE, JOB_VARIABLE -> "variable";
      case DIALECT -> "=" + join(Dialect.values(), dialect -> dialect + " ").strip();
      case BIND_TO -> "=none hwthread core l2cache l3cache numa package";
      case MAP_BY -> "=auto slot node seq hwthread core l2cache l3cache numa package";
      case RANK_BY -> "=slot node fill span";
      default -> kind(option.values);
    };
  }

  /** The kind of a value, from its name in the help. */
  private static String kind(String value) {
    return switch (value) {
      case "PROGRAM", "COMMAND" -> "program";
      case "FILE", "JAR", "PATH" -> "file";
      case "DIR", "DIRS" -> "directory";
      default -> value.contains("|") ? "=" + value.replace('|', ' ') : "";
    };
  }

  private static <T> String join(T[] rows, Function<T, String> text) {
    return Stream.of(rows).map(text).collect(joining());
  }

  private static String quoted(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }
}
