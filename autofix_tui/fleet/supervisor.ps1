# Runs one command in a second PowerShell, and reports as supervisor.sh does. This script is the
# only part that travels as an argument, so it must fit in cmd.exe's 8,191 characters once encoded.
# It and runner.ps1 keep to what Windows PowerShell 5.1 has.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
function say($words) { [Console]::Out.Write("$([char]30)$mark $words`n") }

$lines = [IO.StreamReader]::new([Console]::OpenStandardInput())
do {
    $line = $lines.ReadLine()
    if ($null -eq $line) { exit }
    if ($line -eq 'say ready') { say ready }
    $seconds, $script, $whole = $line -split ' '
} until ($whole)

# On standard input a script has no limit of length, and is in no list of processes. The writer
# may put a byte order mark before it.
$load = '& ([ScriptBlock]::Create([Text.Encoding]::UTF8.GetString(' +
    '[Convert]::FromBase64String(([Console]::In.ReadLine() -replace ''[^!-~]'')))))'
$start = [Diagnostics.ProcessStartInfo]::new((Get-Process -Id $PID).Path,
    "-NoProfile -NonInteractive -InputFormat None -OutputFormat Text -Command `"$load`"")
$start.UseShellExecute = $false
$start.RedirectStandardInput = $true
try { $child = [Diagnostics.Process]::Start($start) }
catch { [Console]::Out.WriteLine($_); say 'exit 126'; exit }
say 'timer 0'
say started
$child.StandardInput.WriteLine($script)
$child.StandardInput.Close()

$clock = [Diagnostics.Stopwatch]::StartNew()
$stop = $lines.ReadLineAsync()
while (-not $child.WaitForExit(50)) {
    if ($clock.Elapsed.TotalSeconds -gt [int]$seconds -or ($stop.IsCompleted -and $stop.Result)) {
        if ($IsCoreCLR) { $child.Kill($true) } else { $null = taskkill /T /F /PID $child.Id }
        if ($child.WaitForExit(3000)) { say stopped } else { say survived }
        exit
    }
}
say "exit $($child.ExitCode)"
