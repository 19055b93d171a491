# Installs or upgrades discord-nova for this user, on Windows.
#   NOVA_RELEASE_URL   the folder that has the archives and SHA256SUMS (default: this script's own release)
# The block keeps these variables out of the session that runs the script with iex.
& {
    $ErrorActionPreference = 'Stop'
    # Windows PowerShell downloads many times more slowly while it draws progress.
    $ProgressPreference = 'SilentlyContinue'

    $release = if ($env:NOVA_RELEASE_URL) { $env:NOVA_RELEASE_URL.TrimEnd('/') } else { '@RELEASE_URL@' }
    # A checksum proves nothing if it travels unprotected too.
    if ($release -notmatch '^(https://|http://(127\.0\.0\.1|localhost)(:\d+)?(/|$))') {
        throw "Set NOVA_RELEASE_URL to the https:// address of a release's files."
    }
    $archive = 'discord-nova-x86_64-pc-windows-msvc.zip'
    $folder = Join-Path $env:LOCALAPPDATA 'discord-nova'
    $bin = Join-Path $folder 'bin'
    $isUpgrade = Test-Path -LiteralPath $bin
    $work = Join-Path ([IO.Path]::GetTempPath()) "discord-nova-$([Guid]::NewGuid())"
    $null = [IO.Directory]::CreateDirectory($work)
    try {
        Write-Host "Downloading $release/$archive"
        foreach ($name in 'SHA256SUMS', $archive) {
            Invoke-WebRequest -UseBasicParsing -Uri "$release/$name" -OutFile (Join-Path $work $name)
        }
        $hash = (Get-FileHash -Algorithm SHA256 -LiteralPath (Join-Path $work $archive)).Hash
        if ((Get-Content -LiteralPath (Join-Path $work 'SHA256SUMS')) -notcontains "$hash  $archive") {
            throw "$archive does not match its checksum. Nothing was changed. Try again."
        }
        Expand-Archive -LiteralPath (Join-Path $work $archive) -DestinationPath $work

        $null = [IO.Directory]::CreateDirectory($bin)
        # Windows only lets a running program be moved aside. The old modules stay, since it may still load some.
        Get-ChildItem -LiteralPath $folder -Filter 'deno.*.old' | Remove-Item -ErrorAction SilentlyContinue
        $deno = Join-Path $folder 'deno.exe'
        if (Test-Path -LiteralPath $deno) { Rename-Item -LiteralPath $deno "deno.$([Guid]::NewGuid()).old" }
        Get-ChildItem -LiteralPath (Join-Path $work 'discord-nova') | Copy-Item -Destination $folder -Recurse -Force
        # Only this goes on PATH, so that the folder's deno.exe hides no other.
        Set-Content -LiteralPath (Join-Path $bin 'discord-nova.cmd') -Encoding Ascii '@"%~dp0..\discord-nova.cmd" %*'
    } finally {
        Remove-Item -LiteralPath $work -Recurse -Force
    }

    $saved = "$([Environment]::GetEnvironmentVariable('Path', 'User'))"
    if (($saved -split ';') -notcontains $bin) {
        [Environment]::SetEnvironmentVariable('Path', "$saved;$bin".TrimStart(';'), 'User')
        $env:Path += ";$bin"
    }
    Write-Host "Installed discord-nova in $folder."
    Write-Host $(if ($isUpgrade) { 'Restart Nova and your MCP clients to use this version.' } else { 'Next: discord-nova setup' })
}
