# Runs one command in a second PowerShell, and reports as supervisor.sh does.
$ErrorActionPreference = 'Stop'
function say($words) { [Console]::Out.Write("$([char]30)$mark $words`n") }

$lines = [IO.StreamReader]::new([Console]::OpenStandardInput())
$null = $lines.ReadLine()
say ready
$seconds, $script, $whole = "$($lines.ReadLine())" -split ' '
if (-not $whole) { exit }

$start = [Diagnostics.ProcessStartInfo]::new((Get-Process -Id $PID).Path,
    "-NoProfile -NonInteractive -OutputFormat Text -EncodedCommand $script")
$start.UseShellExecute = $false
$start.RedirectStandardInput = $true
say started
$child = [Diagnostics.Process]::Start($start)
$child.StandardInput.Close()
say "timer 0"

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
